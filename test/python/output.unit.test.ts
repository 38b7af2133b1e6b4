import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { clipToFit } from "../../compute-node/src/python/clip-text.ts";
import { Capture } from "../../compute-node/src/python/output.ts";
import { openWorkspaceFile } from "../../compute-node/src/python/workspace-files.ts";
import { jsonBytes } from "../../src/protocol/limits.ts";
import { temporaryFolder } from "../support/product.ts";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

test("a capture keeps the beginning, the end and a whole copy, however the output is split", async () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 40_000 }), { maxLength: 6 }), (sizes) => {
    using capture = new Capture(folder);
    const chunks = sizes.map((size, n) => Buffer.alloc(size, `${n}abcdef`));
    for (const chunk of chunks) capture.add(chunk);
    const [whole, file] = [chunks.join(""), capture.finishFile()];
    expect(file ? readFileSync(file, "utf8") : capture.text).toBe(whole);
    expect([capture.text.slice(0, 16_000), capture.text.slice(-16_000)]).toEqual([
      whole.slice(0, 16_000),
      whole.slice(-16_000),
    ]);
  });
  await fc.assert(property, { seed: 1 });
});

test("texts are clipped to their room, and short ones are left whole", async () => {
  const text = fc
    .tuple(fc.string({ unit: "binary", maxLength: 8 }), fc.nat(4000))
    .map(([unit, times]) => unit.repeat(times));
  const property = fc.property(fc.record({ a: text, b: text, c: text }), (texts) => {
    const clipped = clipToFit(texts, 15_000, 300);
    const sizes = Object.values({ ...texts, ...clipped }).map(jsonBytes);
    expect(sizes.reduce((sum, size) => sum + size) + 300 * Object.keys(clipped).length).toBeLessThanOrEqual(15_000);
    for (const name of Object.keys(clipped)) expect(jsonBytes(texts[name])).toBeGreaterThan(5000);
  });
  await fc.assert(property, { seed: 1 });
});

test("a workspace file is opened through no link", async () => {
  const workspace = join(folder, "workspace");
  mkdirSync(join(workspace, "real"), { recursive: true });
  writeFileSync(join(workspace, "real/own.txt"), "own");
  writeFileSync(join(folder, "outside.txt"), "outside");
  symlinkSync(join(folder, "outside.txt"), join(workspace, "file-link"));
  symlinkSync(folder, join(workspace, "folder-link"));
  await using own = await openWorkspaceFile(workspace, "real/own.txt");
  expect(await own.readFile("utf8")).toBe("own");
  for (const path of ["file-link", "folder-link/outside.txt", "../outside.txt", join(folder, "outside.txt"), "real"]) {
    await expect(openWorkspaceFile(workspace, path), path).rejects.toThrow();
  }
});
