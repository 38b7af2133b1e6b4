import { afterAll, beforeAll, expect, test } from "vitest";
import { libraryCalls, objectionToStanli } from "../../../compute-node/src/stan/engines/stanli/routing.ts";
import verifiedFunctions from "../../../compute-node/src/stan/engines/stanli/verified-functions.json" with {
  type: "json",
};
import { DEFAULT_STAN_CONFIG } from "../../../src/protocol/stan-config.ts";
import { startEngines } from "../support.ts";
import { CORPUS, differences, keyOf, observe, readReference } from "./observe.ts";

const REFERENCE = readReference();
const LIVE = ["hierarchy", "user densities", "ODE bdf", "draws for no rows"];
const STALE = "reference.jsonl is out of date: run test/engines/differential/record.ts";

let stan = null;
beforeAll(async () => {
  stan = await startEngines();
});
afterAll(() => stan.stop());

const agreeing = [];

test.each(CORPUS)("$name: stanli agrees with CmdStan or leaves it to CmdStan", async ({ name, code, tolerance }) => {
  const program = await stan.engines.check("owner", code);
  const seen = await observe(stan, "stanli", code);
  // Only what stanli accepts is recorded.
  expect(Boolean(seen.declined), seen.declined ?? STALE).toBe(!(name in REFERENCE));
  if (seen.declined || objectionToStanli(program, DEFAULT_STAN_CONFIG)) return;
  expect(REFERENCE[name].key, STALE).toBe(await keyOf(stan, code));
  expect(differences(seen, REFERENCE[name], tolerance)).toEqual([]);
  agreeing.push(program);
});

test("at least 40 programs run on stanli, and they call every function that it is trusted with", () => {
  expect(agreeing.length).toBeGreaterThanOrEqual(40);
  expect([...new Set(agreeing.flatMap(libraryCalls))].sort()).toEqual(verifiedFunctions);
});

test.each([
  "real m; if (a > 0) m = exp(a); else m = square(a); a ~ normal(m, 1);",
  "real m = exp(a); m = m + sin(a); a ~ normal(m, 1);",
  "real m = 0; m = exp(a); a ~ normal(m, 1);",
  "vector[2] m = rep_vector(0, 2); m[1] = exp(a); m += sin(a); a ~ normal(m, 1);",
  "real m; if (a > 0) m = 0; else m = a; a ~ normal(m, 1);",
  "for (i in 1:2) { real m = 0; if (i > 1) m = a * i; a ~ normal(m, 1); } for (i in 1:2) if (a > i) target += -a;",
  "vector[2] m = [a, a]'; if (a > 1) m[1] += a; a ~ normal(m, 1);",
  "for (i in 1:2) { real m = i * a; if (a > i) m += a; a ~ normal(m, 1); }",
  "for (i in 1:2) if (i > 1) target += poisson_log_lpmf(0 | a);",
  "for (i in 1:2) { real m = exp(a * i); a ~ normal(m, 1); } { real m = sin(a); target += m; }",
])("ordinary code stays on stanli: %s", async (model) => {
  const program = await stan.engines.check("owner", `parameters { real a; } model { ${model} }`);
  expect(objectionToStanli(program, DEFAULT_STAN_CONFIG)).toBeUndefined();
});

test.each(["if (i > a) m[i] = a; else m[i] = -a;", "m[i] = i > a ? a : -a;", "m[i] = twice(i, a);"])(
  "a change point in a loop goes to CmdStan: %s",
  async (turn) => {
    const code = `functions { real hinge(real t, real at) { if (t > at) return t - at; return 0; }
      real twice(real u, real v) { return 2 * hinge(u, v); } }
    parameters { real a; } model { vector[2] m; for (i in 1:2) { ${turn} } a ~ normal(m, 1); }`;
    const objection = objectionToStanli(await stan.engines.check("owner", code), DEFAULT_STAN_CONFIG);
    expect(objection).toEqual({ reason: expect.stringContaining("slow"), waivable: true });
  },
);

test.each(CORPUS.filter(({ name }) => LIVE.includes(name)))(
  "$name: CmdStan gives what is recorded",
  async ({ name, code, tolerance }) => {
    expect(differences(await observe(stan, "cmdstan", code), REFERENCE[name], tolerance)).toEqual([]);
  },
);
