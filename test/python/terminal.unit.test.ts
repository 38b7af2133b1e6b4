import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Terminal } from "../../compute-node/src/python/terminal.ts";

function render(text, chunkBytes = 65_536) {
  const [terminal, bytes] = [new Terminal(), Buffer.from(text)];
  let final = "";
  for (let at = 0; at < bytes.length; at += chunkBytes) final += terminal.write(bytes.subarray(at, at + chunkBytes));
  return final + terminal.open;
}

test.each([
  ["10%\r50%\r100%\n", "100%\n"],
  ["a long bar\rnote\nlast\r", "note\nlast"],
  ["1\r2\r\n", "2\n"],
  ["a,b\r\n1,2\r\n\r\n", "a,b\r\n1,2\r\n\r\n"],
  ["\x1b[1;31mred\x1b[0m \x1b]8;;https://example.org\x1b\\link\x1b]8;;\x07\x1b(B", "red link"],
  ["10%\b\b\b20%", "20%"],
  ["\router 1\n\rinner 1\x1b[A\n\rinner 2\x1b[A\router 2\n", "outer 2\ninner 2"],
  ["\x1b[?25la 1\nb 1\r\x1b[2K\x1b[1A\x1b[2Knote\na 2\nb 2\n\x1b[?25h", "note\na 2\nb 2\n"],
  ["\x1b[9Aabove the top", "above the top"],
])("%j reads as %j", (text, shown) => expect(render(text)).toBe(shown));

test("how the bytes are cut makes no difference", async () => {
  const piece = fc.constantFrom("a", "é", "😀", "\n", "\r", "\b", "\x1b[A", "\x1b[2K", "\x1b[32m", "\x1b]0;t\x07");
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 60 }),
    fc.integer({ min: 1, max: 9 }),
    async (pieces, size) => {
      expect(render(pieces.join(""), size)).toBe(render(pieces.join("")));
    },
  );
  await fc.assert(property, { seed: 3 });
});

test("text with no redraws passes whole, and little of it is held", () => {
  const text = `${"line\n".repeat(50_000)}${"x".repeat(500_000)}\nend`;
  expect(render(text) === text).toBe(true);
  const terminal = new Terminal();
  terminal.write(Buffer.from(text));
  expect(terminal.open.length).toBeLessThan(70_000);
});
