import { expect, test } from "vitest";
import { countDraws } from "../../compute-node/src/stan/count-draws.ts";
import { firstChoice, fixedChoice, nextChoice } from "../../compute-node/src/stan/samplers/choices.ts";
import { stanConfigSchema } from "../../src/protocol/stan-config.ts";

const config = stanConfigSchema.parse({ iter_sampling: 1001, thin: 2 });
const finished = (outcome, ess = 2000) => ({ outcome, ess, least_ess: 400, has_mixed: ess >= 400, stranded: [] });
const RESULTS = [
  ...["converged", "disagreed", "diverged", "several_modes"].map((outcome) => finished(outcome)),
  ...["diverged", "stuck", "too_short"].flatMap((outcome) => [5, 90, 390].map((ess) => finished(outcome, ess))),
];

function* histories(history = [], choice = firstChoice(config)) {
  for (const result of [...RESULTS, ...(choice.givesUpIf ?? [])]) {
    const longer = [...history, { ...choice, result }];
    const next = nextChoice(config, longer);
    if (next) yield* histories(longer, next);
    else yield longer;
  }
}

test("every plan ends within three attempts, with draws, and with as many as were asked for", () => {
  for (const history of histories()) {
    expect(history.length).toBeLessThanOrEqual(3);
    for (const { settings } of history.slice(2)) expect(settings.adapt_delta).toBeGreaterThanOrEqual(0.99);
    expect(history.some(({ result }) => typeof result !== "string")).toBe(true);
    for (const { settings } of history) expect(countDraws({ ...config, ...settings })).toBe(countDraws(config));
    expect(history.slice(0, -1).map(({ result }) => result.outcome)).not.toContain("several_modes");
  }
});

test("each fault gets its remedy", () => {
  const first = firstChoice(config);
  const after = (result) => nextChoice(config, [{ ...first, result }]);
  expect(after("diverged").settings.adapt_delta).toBeGreaterThan(first.settings.adapt_delta);
  expect(after(finished("too_short", 300)).settings.iter_sampling).toBeGreaterThan(config.iter_sampling);
  for (const result of ["stuck", "crashed", finished("stuck", 5)]) expect(after(result).sampler).toBe("stan");
  const samplerAfter = (steps) =>
    nextChoice(config, [{ ...first, result: { ...finished("diverged"), divergent_share: 0.02, steps } }]).sampler;
  expect([10, 80].map(samplerAfter)).toEqual(["stan", "nutpie"]);
  const stranded = { ...first, result: { ...finished("stuck", 5), stranded: [1] }, endedAt: [[1], [9], [2]] };
  expect(nextChoice(config, [stranded]).startsAt).toEqual([[1], [2]]);
});

test("a config keeps what the caller left open, however often it is parsed", () => {
  const choiceOf = (given) => fixedChoice(stanConfigSchema.parse(stanConfigSchema.parse(given)), true);
  expect(choiceOf({ seed: 1, iter_sampling: 2000 })).toBeUndefined();
  for (const given of [{ metric: "diag_e" }, { adapt_delta: 0.8 }, { max_treedepth: 10 }, { iter_warmup: 0 }]) {
    expect(choiceOf(given)).toMatchObject({ sampler: "stan", settings: given });
  }
  expect(() => choiceOf({ sampler: "nutpie", method: "laplace" })).toThrow("nutpie needs");
});
