// RANDOM_PROGRAMS=600 runs a longer search.
import { afterAll, beforeAll, expect, test } from "vitest";
import { objectionToStanli } from "../../../compute-node/src/stan/engines/stanli/routing.ts";
import { DEFAULT_STAN_CONFIG } from "../../../src/protocol/stan-config.ts";
import { startEngines } from "../support.ts";
import { openProbe } from "./observe.ts";
import { DATA, DIMENSION, HEAD, randomBody } from "./random-programs.ts";

/** CmdStan compiles this many as one program. */
const BATCH = 20;
const BATCHES = Math.ceil(Number(process.env.RANDOM_PROGRAMS ?? BATCH) / BATCH);
const points = {
  unconstrained: [0, 1, 2].map((i) => Array.from({ length: DIMENSION }, (_, j) => Math.sin(3 + 1.7 * i + j * (i + 2)))),
};
const DENSITY = ["lp__", "gradient__"];

let stan = null;
beforeAll(async () => {
  stan = await startEngines();
});
afterAll(() => stan.stop());

/** Nothing if `auto` would not trust stanli with the program. */
async function onStanli(code, outputs) {
  const objection = objectionToStanli(await stan.engines.check("owner", code), DEFAULT_STAN_CONFIG);
  if (objection && !objection.reason.includes("slow")) return undefined;
  await using probe = await openProbe(stan, "stanli", code, { ...DATA, which: 0 });
  const [result] = await probe.evaluate({ points, outputs }, [{}]).catch((error) => {
    if (error.code === "sampling_failed") return [];
    throw error;
  });
  return result && [...result.values];
}

let compared = 0;

test.each(Array.from({ length: BATCHES }, (_, batch) => batch))("random programs, batch %i", async (batch) => {
  const bodies = Array.from({ length: BATCH }, (_, i) => randomBody(1 + batch * BATCH + i));
  const inModel = (body) => body.replaceAll("TOTAL", "target");
  const all = bodies.map((body, which) => `if (which == ${which}) { ${inModel(body)} }`);
  await using cmdstan = await openProbe(stan, "cmdstan", `${HEAD} model { ${all.join("\n")} }`, { ...DATA, which: 0 });

  for (const [which, body] of bodies.entries()) {
    const [{ values, width }] = await cmdstan.evaluate({ points, outputs: DENSITY }, [{ data: { which } }]);
    const generating = `${HEAD} generated quantities { real total = 0; ${body.replaceAll("TOTAL", "total")} }`;
    const pairs = [
      [await onStanli(`${HEAD} model { ${inModel(body)} }`, DENSITY), [...values]],
      [await onStanli(generating, ["total"]), [...values].filter((_, i) => i % width === 0)],
    ];
    for (const [seen, wanted] of pairs.filter(([seen]) => seen)) {
      expect(seen, body).toEqual(wanted.map((value) => expect.closeTo(value, 6)));
      compared++;
    }
  }
});

test("stanli ran enough of them to tell", () => {
  expect(compared).toBeGreaterThan((BATCHES * BATCH) / 2);
});
