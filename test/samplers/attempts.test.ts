// The plan under faults, on real hosts whose requests or deadlines are spoilt on their way.
import { afterAll, beforeAll, expect, test } from "vitest";
import { createFitter } from "../../compute-node/src/stan/samplers/plan.ts";
import { mean, startEngines } from "../engines/support.ts";
import { FUNNEL } from "./traps.ts";

const NORMAL = "parameters { real x; } model { x ~ normal(3, 1); }";
const SHORT = { iter_sampling: 200 };

let stan = null;
let faults = {};
beforeAll(async () => {
  function createFaultyFitter(launch, workers) {
    const fit = createFitter((step) => {
      const request = JSON.parse(step.stdin);
      faults.request?.(request);
      return launch({ ...step, stdin: `${JSON.stringify(request)}\n` });
    }, workers);
    return (run, withHost, request) =>
      fit(run, (work) => withHost((host) => work({ ...host, ...faults.host })), request);
  }
  stan = await startEngines({ makeFitter: createFaultyFitter });
});
afterAll(() => stan.stop());

const outcomesOf = ({ attempts }) => attempts.map(({ sampler, outcome }) => `${sampler} ${outcome}`);

test("a panic in nutpie costs only that attempt", async () => {
  // nutpie asserts that it has some warm-up.
  faults = { request: ({ fit }) => fit.nutpie && Object.assign(fit.settings, { num_warmup: 0 }) };
  const fit = await stan.fit(NORMAL, {}, {});
  expect(fit.log).toContain("panicked");
  expect(outcomesOf(fit)).toEqual(["nutpie crashed", "stan converged"]);
  expect(fit.engine).toBe("stanli");
  expect(mean(fit.draws("x"))).toBeCloseTo(3, 0.7);
});

test("when time runs out between attempts, the earlier one's draws are returned whole", async () => {
  faults = { host: { deadline: 0 } };
  const fit = await stan.fit(FUNNEL.code, {}, SHORT);
  const [kept, stopped] = fit.attempts.slice(-2);
  expect([kept.outcome, stopped.outcome]).toEqual([expect.stringMatching(/diverged|too_short/), "out_of_time"]);
  expect(fit.flags.join()).toContain("Raise config.max_runtime_sec");
  expect(fit.chains.map(({ columns }) => columns.v.length)).toEqual([200, 200, 200, 200]);
  for (const { comments } of fit.chains) expect(comments).toContain(`delta = ${kept.settings.adapt_delta}\n`);
});

test("if stanli fails in the last attempt, CmdStan makes that one, however little time is left", async () => {
  faults = {
    request({ source, fit }) {
      if (!source.variants || fit.settings.delta < 0.99) return;
      source.variants.fill("no program");
      faults.host = { deadline: 0 };
    },
  };
  const fit = await stan.fit(FUNNEL.code, {}, SHORT);
  expect(fit).toMatchObject({ engine: "cmdstan", reason: expect.stringMatching(/^stanli failed/) });
  expect(fit.attempts).toHaveLength(3);
  expect(fit.attempts[2].outcome).not.toBe("out_of_time");
  expect(fit.log.match(/Chain 1 \(cmdstan\)/g)).toHaveLength(1);
  expect(fit.draws("v")).toHaveLength(800);
});

test("on large data, nutpie samples a program whose gradient needs Stan's own autodiff", async () => {
  faults = {};
  const code = `data { vector[3000] y; } parameters { real x; cholesky_factor_corr[3] L; }
    model { y ~ normal(x, 1); L ~ lkj_corr_cholesky(2); }`;
  const fit = await stan.fit(code, { y: Array.from({ length: 3000 }, (_, row) => 3 + Math.sin(row)) }, {});
  expect(outcomesOf(fit)).toEqual(["nutpie converged"]);
  expect(mean(fit.draws("x"))).toBeCloseTo(3, 2);
});
