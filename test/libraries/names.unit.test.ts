import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { parseArguments } from "../../src/tools/arguments.ts";
import { nameTools } from "../../src/tools/python/exposed-names.ts";

const offer = (path, library) => ({ tool: { name: path.split(".").at(-1), function: path, library } });
const names = (...offers) => nameTools(offers, new Set(["sample"])).map(({ name, shortName }) => [name, shortName]);

test("one library's tools have their functions' names", () => {
  expect(names(offer("a.f", "a"), offer("a.sample", "a"), offer("script.g"))).toEqual([
    ["f", undefined],
    ["a_sample", undefined],
    ["g", undefined],
  ]);
});

test("with several, a name says its library, and an unambiguous short name still works", () => {
  expect(names(offer("a.x.f", "a"), offer("a.y.f", "a"), offer("b.g", "b"), offer("script.h"))).toEqual([
    ["a_x_f", undefined],
    ["a_y_f", undefined],
    ["b_g", "g"],
    ["h", undefined],
  ]);
});

test("no name or short name is given twice", async () => {
  const word = fc.constantFrom("a", "b", "a_b", "sample", "é", "x".repeat(70));
  const offers = fc.array(fc.tuple(word, word, fc.boolean()), { maxLength: 12 });
  const property = fc.property(offers, (each) => {
    const all = names(
      ...each.map(([module, name, isLibrary]) => offer(`${module}.${name}`, isLibrary ? module : undefined)),
    );
    const given = ["sample", ...all.flat().filter(Boolean)];
    expect(new Set(given).size).toBe(given.length);
    expect(given.filter((name) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
  });
  await fc.assert(property, { seed: 1 });
});

test("null leaves out a built-in tool's setting, at any depth", () => {
  const schema = z.strictObject({ config: z.strictObject({ chains: z.int().default(4), seed: z.int().nullable() }) });
  for (const config of [{ chains: null, seed: null }, '{"chains": null, "seed": null}'])
    expect(parseArguments("sample", schema, { config })).toEqual({ config: { chains: 4, seed: null } });
});
