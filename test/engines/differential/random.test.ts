// RANDOM_PROGRAMS=600 runs a longer search, and RANDOM_SEED=1000 another.
import { afterAll, beforeAll, expect, test } from "vitest";
import { findUnproven } from "../../../compute-node/src/stan/engines/stanli/admission.ts";
import { parse } from "../../../compute-node/src/stan/syntax/parse.ts";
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

const inModel = (body) => body.replaceAll("TOTAL", "target").replaceAll("ADD_TERM", "term_lp");
const modelOf = (body) => `${HEAD} model { ${inModel(body)} }`;
function generatorOf(body) {
  const adding = body.replaceAll("TOTAL", "total").replaceAll("ADD_TERM", "total += term");
  return `${HEAD} generated quantities { real total = b; ${adding} total -= b; }`;
}

/** A program that is only slow on stanli must still be right. */
const isAdmitted = (code) => findUnproven(parse(code))?.includes("slow") ?? true;

function* admittedBodies() {
  for (let seed = Number(process.env.RANDOM_SEED ?? 1); ; seed++) {
    const body = randomBody(seed);
    if (isAdmitted(modelOf(body))) yield body;
  }
}
const source = admittedBodies();

/** Nothing if `auto` would not trust stanli with the program. */
async function onStanli(code, outputs) {
  if (!isAdmitted(code)) return undefined;
  await using probe = await openProbe(stan, "stanli", code, { ...DATA, which: 0 });
  const [result] = await probe.evaluate({ points, outputs }, [{}]).catch((error) => {
    if (error.code === "sampling_failed") return [];
    throw error;
  });
  return result && [...result.values];
}

let compared = 0;

test.each(Array.from({ length: BATCHES }, (_, batch) => batch))("random programs, batch %i", async () => {
  const bodies = Array.from({ length: BATCH }, () => source.next().value);
  const all = bodies.map((body, which) => `if (which == ${which}) { ${inModel(body)} }`);
  await using cmdstan = await openProbe(stan, "cmdstan", `${HEAD} model { ${all.join("\n")} }`, { ...DATA, which: 0 });

  for (const [which, body] of bodies.entries()) {
    const [{ values, width }] = await cmdstan.evaluate({ points, outputs: DENSITY }, [{ data: { which } }]);
    const pairs = [
      [await onStanli(modelOf(body), DENSITY), [...values]],
      [await onStanli(generatorOf(body), ["total"]), [...values].filter((_, i) => i % width === 0)],
    ];
    for (const [seen, wanted] of pairs.filter(([seen]) => seen)) {
      expect.soft(seen, body).toEqual(wanted.map((value) => expect.closeTo(value, 6)));
      compared++;
    }
  }
});

test("stanli ran enough of them to tell", () => {
  expect(compared).toBeGreaterThan(BATCHES * BATCH);
});
