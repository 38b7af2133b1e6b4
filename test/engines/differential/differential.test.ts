import { afterAll, beforeAll, expect, test } from "vitest";
import { libraryCalls, objectionToStanli } from "../../../compute-node/src/stan/engines/stanli/admission.ts";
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

test.each(CORPUS.filter(({ name }) => LIVE.includes(name)))(
  "$name: CmdStan gives what is recorded",
  async ({ name, code, tolerance }) => {
    expect(differences(await observe(stan, "cmdstan", code), REFERENCE[name], tolerance)).toEqual([]);
  },
);
