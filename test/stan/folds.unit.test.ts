import * as fc from "fast-check";
import { expect, test } from "vitest";
import { foldsDigest, makeFolds, rowsOfFold } from "../../compute-node/src/stan/validation/folds.ts";
import { timeColumnOf } from "../../compute-node/src/stan/validation/time-order.ts";
import { validationArgumentSchema } from "../../src/protocol/validation.ts";

function datasetOf(columns) {
  function read(name) {
    const cells = columns[name];
    const texts = typeof cells[0] === "string" ? [...new Set(cells)] : undefined;
    const values = Float64Array.from(cells, (cell) => texts?.indexOf(cell) ?? cell);
    return { name, values, texts, summary: { name, type: texts ? "text" : "real" } };
  }
  const names = Object.keys(columns);
  return {
    responses: ["y"],
    labels: new Map(),
    train: { rows: columns.y.length, names, columns: names.map(read), read },
  };
}
const splitsOf = (folds) => Array.from({ length: folds.count }, (_, at) => rowsOfFold(folds, at + 1));
const spread = (counts) => Math.max(...counts) - Math.min(...counts);
const numbers = (most) => fc.array(fc.nat(most), { minLength: 12, maxLength: 80 });
const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 1 });

test("random folds hold out each row once, and share out each class evenly", () =>
  check(numbers(2), fc.integer({ min: 2, max: 12 }), async (y, count) => {
    const splits = splitsOf(await makeFolds(datasetOf({ y }), { folds: count }));
    expect(splits.flatMap(({ test }) => [...test]).sort((a, b) => a - b)).toEqual([...y.keys()]);
    for (const { train, test } of splits) expect(new Set([...train, ...test]).size).toBe(train.length + test.length);
    expect(spread(splits.map(({ test }) => test.length))).toBeLessThan(2);
    for (const level of y)
      expect(spread(splits.map(({ test }) => test.filter((row) => y[row] === level).length))).toBeLessThan(2);
  }));

test("no group is on both sides of a fold", () =>
  check(numbers(40), async (g) => {
    const groups = new Set(g).size;
    fc.pre(groups > 1);
    const splits = splitsOf(await makeFolds(datasetOf({ y: g, g: g.map((id) => `g${id}`) }), { group: "g" }));
    expect(splits).toHaveLength(groups > 20 ? 10 : groups);
    for (const { train, test } of splits)
      expect(train.some((row) => test.some((held) => g[held] === g[row]))).toBe(false);
  }));

test("a forecast trains on all that is earlier, and on nothing else", () =>
  check(numbers(30), fc.integer({ min: 1, max: 3 }), async (t, horizon) => {
    fc.pre(new Set(t).size > 2 * horizon);
    const splits = splitsOf(await makeFolds(datasetOf({ y: t, t }), { time: "t", horizon, folds: 2 }));
    const timesOf = (rows) => [...rows].map((row) => t[row]);
    for (const { train, test } of splits) {
      expect(new Set(timesOf(test)).size).toBe(horizon);
      expect(timesOf(train)).toEqual(t.filter((time) => time < Math.min(...timesOf(test))));
    }
    expect(timesOf(splits[1].test)).toContain(Math.max(...t));
  }));

test("the folds and their id never change, and owe nothing to other columns", async () => {
  const y = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5];
  const idOf = async (columns, folds) =>
    foldsDigest(datasetOf(columns), await makeFolds(datasetOf(columns), { folds }));
  expect(await idOf({ y }, 3)).toMatchInlineSnapshot(`"75bf5408cfb0"`);
  expect(await idOf({ y, x: y }, 3)).toBe(await idOf({ y }, 3));
  expect(new Set([await idOf({ y }, 3), await idOf({ y }, 2), await idOf({ y: y.with(0, 9.5) }, 3)]).size).toBe(3);
});

test.each([
  [{ folds: 5 }, "5 folds need at least 5 rows"],
  [{ group: "sight" }, "sight, which is not a column"],
  [{ group: "gap" }, "gap has no value in row 2"],
  [{ time: "site" }, "whose order in time is not known"],
  [{ time: "quarter", horizon: 2, folds: 2 }, "leave none to train on: quarter has 4"],
  [{ fold_col: "same" }, "only one value"],
])("refuses %j", async (validation, message) => {
  const quarter = ["2020-Q4", "2021-Q1", "2020-Q3", "2021-Q2"];
  const dataset = datasetOf({
    y: [1, 2, 3, 4],
    gap: [1, NaN, 2, 2],
    site: ["a", "b", "a", "b"],
    same: [1, 1, 1, 1],
    quarter,
  });
  await expect(makeFolds(dataset, validation)).rejects.toThrow(message);
});

test.each([{ group: "a", time: "b" }, { horizon: 3 }, { fold_col: "a", folds: 2 }, { folds: 1 }])(
  "%j is no validation",
  (validation) => expect(validationArgumentSchema.safeParse(validation).success).toBe(false),
);

test("rows are in time order only if a column of times is sorted", async () => {
  const y = [...Array(12).keys()];
  const found = (columns) => timeColumnOf(datasetOf({ y, ...columns }));
  expect(await found({ id: y, Year: y.toReversed() })).toBe("Year");
  expect(await found({ id: y, days: y.map((row) => row % 4) })).toBeUndefined();
});
