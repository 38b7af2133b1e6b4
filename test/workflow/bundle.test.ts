import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cmdStanPyCall } from "../../src/tools/workflow/bundle.ts";
import { environmentPrefix } from "../support/product.ts";

const VALIDATE = `
import json, sys
from cmdstanpy.cmdstan_args import SamplerArgs
for arguments in json.load(sys.stdin):
    chains, _ = arguments.pop("chains"), arguments.pop("seed")
    SamplerArgs(metric_type=arguments.pop("metric"), **arguments).validate(chains)
    print(arguments.get("adapt_delta"))`;

test("CmdStanPy takes a bundle's settings, with a warm-up or without", () => {
  const config = { method: "sample", seed: 1, chains: 2, iter_sampling: 10, thin: 1, adapt_delta: 0.9 };
  const calls = [0, 100].map((iter_warmup) =>
    cmdStanPyCall({ config: { ...config, iter_warmup }, parameters: ["mu"] }),
  );
  const input = JSON.stringify(calls.map((call) => call.arguments));
  expect(String(execFileSync(join(environmentPrefix, "bin/python"), ["-c", VALIDATE], { input }))).toBe("None\n0.9\n");
});

test("a bundle reruns the attempt that made the draws, with the warm-up that Stan's sampler needs", () => {
  const settings = { iter_warmup: 500, iter_sampling: 3000, thin: 3, adapt_delta: 0.95, max_treedepth: 10 };
  const config = { method: "nuts", seed: 1, chains: 4, iter_sampling: 1000, thin: 1 };
  const attempts = [{ sampler: "nutpie", settings, outcome: "converged" }];
  const call = cmdStanPyCall({ config, parameters: ["mu"], sampler: "nutpie", attempts });
  expect(call.arguments).toMatchObject({ ...settings, iter_warmup: 1000, metric: "diag_e" });
});
