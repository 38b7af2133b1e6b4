import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { answerExpressions } from "../../compute-node/src/workflow/expressions/answer.ts";
import { readColumns } from "../../compute-node/src/workflow/expressions/columns.ts";

const folder = mkdtempSync(join(tmpdir(), "fermiac-expressions-"));
afterAll(() => rmSync(folder, { recursive: true }));
const { signal } = new AbortController();

function write(name, header, rows) {
  writeFileSync(join(folder, name), `# settings\n${header}\n# adapted\n${rows.join("\n")}\n\n# seconds\n`);
  return join(folder, name);
}

const header = "lp__,s,m.1.1,m.2.1,m.1.2,m.2.2,m.1.3,m.2.3,far";
const sampleFiles = [
  [-1, 1],
  [2, 6],
].map((draws, chain) =>
  write(
    `${chain}.csv`,
    header,
    draws.map((s) => [0, s, 11, 21, 12, 22, 13, 23, "-inf"]),
  ),
);
const run = { withheld: [], config: { chains: 2, iter_sampling: 2, thin: 1 } };
const axes = new Map([["m", [undefined, { name: "tree", labels: ["a#1", "it's", "x**2"] }]]]);
const ask = (text) => answerExpressions({ run, sampleFiles } as never, axes, { e: text }, 0.5, signal);

test("an estimate is the mean, sd, central interval and share above zero", async () => {
  expect(await ask("s")).toEqual({ e: { mean: 2, sd: 2.944, lower: 0.5, upper: 3, p_positive: 0.75 } });
});

test.each([
  ["1 / 2 + -2 ^ 2", -3.5],
  ["2 ** 3", 8],
  ["m[2, 'a#1'] + m[1, \"it's\"] + m[1, 'x**2']", 46],
  ["sum(m[2]) - max(m[:, 1:2])", 44],
  ['mean(m[1, {"a#1", 3}])', 12],
  ["s > 0 && s < 3", 0.5],
  ["max(s, 0)", 2.25],
  ["exp(far)", 0],
])("%s has the mean %d", async (text, mean) => {
  expect((await ask(text)).e.mean).toBe(mean);
});

test("cells keep their names only while they are of one level", async () => {
  expect((await ask("m[2, 2:] - m[1, 2:]"))["e[3]"]).toMatchObject({ label: "x**2", mean: 10 });
  expect((await ask("m[1, 2:3] - m[1, 1:2]"))["e[1]"]).toMatchObject({ label: undefined, mean: 1 });
});

test.each([
  ["open('notes')", "open is not allowed"],
  ["constructor", "no variable constructor"],
  ["s.mean()", "cannot be read"],
  ["s; 1", "cannot be read"],
  ["s +", "not complete"],
  ["m[3, 1]", "from 1 to 2"],
  ["m[0, 1]", "from 1 to 2"],
  ["s[1]", "at most 0 indices"],
  ["m[1] + m[:, 1]", "sizes [3] and [2]"],
  ["mean(s)", "across cells"],
  ["log(s) > 0", "not a number in 1 of 4 draws"],
])("%s is refused", async (text, cause) => {
  await expect(ask(text)).rejects.toThrow(cause);
});

test("any columns are read exactly, from lines of any length", async () => {
  const widths = fc.constantFrom(1, 7, 40_000, 150_000);
  await fc.assert(
    fc.asyncProperty(widths, fc.array(fc.nat(), { minLength: 1 }), async (width, picks) => {
      const rows = [1, -2, 3].map((row) => Array.from({ length: width }, (_, column) => row * (column + 0.125)));
      const columns = new Set([...picks.map((pick) => pick % width), width - 1]);
      const read = await readColumns([write("wide.csv", "header", rows)], columns, 5, signal);
      for (const column of columns) expect([...(read.get(column) ?? [])]).toEqual(rows.map((row) => row[column]));
    }),
    { seed: 1, numRuns: 8 },
  );
});
