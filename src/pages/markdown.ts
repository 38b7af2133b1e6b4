// An assistant's Markdown as markup that runs nothing and loads nothing. Import this lazily: the library is large.
import { raw } from "hono/html";
import MarkdownIt, { type Token } from "markdown-it";
import type { ReportImage } from "../hub/tables/reports.ts";
import type { Markup } from "./layout.ts";

const markdown = new MarkdownIt({ html: false, linkify: false });
const { escapeHtml } = markdown.utils;

// A relative address would mean one thing on the server, and another in a downloaded file.
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

const { rules } = markdown.renderer;
rules.table_open = () => '<div class="scroll"><table>';
rules.table_close = () => "</table></div>";
rules.image = (tokens, at, options, env, renderer) => {
  const [source, copies] = [String(tokens[at]?.attrGet("src")), env?.copies as Map<string, string>];
  const caption = escapeHtml(renderer.renderInlineAsText(tokens[at]?.children ?? [], options, env));
  const copy = copies.get(source);
  // Each image is shown only once, or a short text could repeat it into a page of any size.
  copies.delete(source);
  if (!copy) return `<span class="muted">[Image not shown${caption && `: ${caption}`}]</span>`;
  return `<img src="${escapeHtml(copy)}" alt="${caption}"><small class="caption" aria-hidden="true">${caption}</small>`;
};

/**
 * Turns `h1` into `h2`, since the page has its own, and a cell's alignment into a class, since the page's policy
 * forbids `style`.
 */
function fitToPage(token: Token): void {
  if (token.tag === "h1") token.tag = "h2";
  const alignment = token.attrGet("style");
  if (alignment) token.attrs = [["class", String(alignment).replace("text-align:", "align-")]];
}

export function renderMarkdown(text: string, title: string, images: ReportImage[]): Markup {
  const env = { copies: new Map(images) };
  const tokens = markdown.parse(text, env);
  const repeatsTitle = tokens[0]?.type === "heading_open" && tokens[1]?.content === title;
  const shown = tokens.slice(repeatsTitle ? 3 : 0);
  shown.forEach(fitToPage);
  return raw(markdown.renderer.render(shown, markdown.options as Required<typeof markdown.options>, env));
}
