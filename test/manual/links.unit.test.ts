import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const tokensOf = (path) => new MarkdownIt().parse(readFileSync(path, "utf8"), {});

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (path) =>
  tokensOf(path)
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ content }) =>
      content
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

/** Every link and image of a page that points into the project. */
const linksOf = (path) =>
  tokensOf(path)
    .flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet("href") ?? token.attrGet("src"))
    .filter((link) => link && !URL.canParse(link));

test("every link in the manual leads to a file and a heading that exist", () => {
  const broken = globSync(["*.md", "docs/**/*.md"], { cwd: root }).flatMap((page) =>
    linksOf(join(root, page))
      .filter((link) => {
        const [file, anchor] = link.split("#");
        const target = file ? join(root, dirname(page), file) : join(root, page);
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  const linked = linksOf(join(root, "README.md")).map((link) => link.split("#")[0]);
  expect(globSync("docs/**/*.md", { cwd: root }).filter((page) => !linked.includes(page))).toEqual([]);
});
