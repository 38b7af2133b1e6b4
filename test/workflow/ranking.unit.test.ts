import * as fc from "fast-check";
import { expect, test } from "vitest";
import { thresholdFor } from "../../compute-node/src/workflow/conclusion.ts";
import { rank } from "../../compute-node/src/workflow/ranking.ts";
import { differByConstant } from "../../compute-node/src/workflow/same-posterior.ts";

const contender = (shares: number[], mcse = 0) => ({ shares: Float64Array.from(shares), mcse });
const standings = (...entries: ReturnType<typeof contender>[]) =>
  rank(entries, "lower").map(([, standing]) => standing);
const numbers = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 5, maxLength: 5 });

test("a difference counts only beyond two paired standard errors and the Monte Carlo error", () => {
  const base = [10, 50, 90, 20];
  expect(standings(contender(base), contender([12, 49, 91, 19]))[1]?.verdict).toBe("indistinguishable");
  const steady = [11, 51, 91, 21];
  expect(standings(contender(steady), contender(base))[1]).toMatchObject({ diff: 4, diff_se: 0, verdict: "worse" });
  expect(standings(contender(steady, 1), contender(base, 1))[1]?.verdict).toBe("indistinguishable");
  expect(standings(contender([1]), contender([9]))[1]).toMatchObject({ diff_se: null, verdict: "indistinguishable" });
});

test("LOO calls no run worse on under 100 rows", () => {
  const verdictOn = (rows) =>
    rank(
      [contender(Array(rows).fill(1)), contender(Array(rows).fill(9))],
      "lower",
      thresholdFor({}, "loo", rows),
    )[1][1];
  expect([99, 100].map(verdictOn)).toMatchObject([{ verdict: "indistinguishable" }, { verdict: "worse" }]);
});

test("what all runs find hard alike changes no difference", async () => {
  await fc.assert(
    fc.property(numbers, numbers, numbers, (a, b, shared) => {
      const harder = (shares: number[]) => contender(shares.map((share, row) => share + Number(shared[row])));
      expect(standings(harder(a), harder(b))).toEqual(standings(contender(a), contender(b)));
    }),
    { seed: 1 },
  );
});

test("log densities give the same posterior only if they differ by one finite constant", () => {
  expect(differByConstant([-1, -5, Number.NaN], [-11, -15, Number.NaN])).toBe(true);
  expect(differByConstant([-1, -5, -3], [-11, -15, -13.0001])).toBe(false);
  expect(differByConstant([-1, -5, -3], [-1, -5, Number.NEGATIVE_INFINITY])).toBe(false);
  expect(differByConstant([-1, -5], [])).toBe(false);
});
