// A folder that reruns a run with plain CmdStanPy.
import { z } from "zod";
import { formatOfTable } from "../../protocol/datasets.ts";
import { runPrefix } from "../../protocol/names.ts";
import { RUN_ASSETS, type RunRecord, sampleAssets } from "../../protocol/runs.ts";
import { STAN_TUNING } from "../../protocol/stan-config.ts";
import type { Bundle } from "../../protocol/workflow.ts";
import { listObjects } from "../../storage/objects.ts";
import { findRun } from "../stan/runs.ts";
import { defineOperation } from "../tool.ts";

const RERUN_SCRIPT = `"""Fits model.stan to data.json with the settings in settings.json. It needs CmdStanPy and CmdStan.

The draws of the original run are in samples/, and this writes new ones to rerun/. They agree to within Monte Carlo error.
This always uses Stan's own sampler. settings.json says which sampler made the original.
"""

import json
from pathlib import Path

import numpy as np
from cmdstanpy import CmdStanModel

folder = Path(__file__).resolve().parent
settings = json.loads((folder / "settings.json").read_text())
data = json.loads((folder / "data.json").read_text())
model = CmdStanModel(stan_file=folder / "model.stan")

# Held-out labels are not in data.json. The posterior does not depend on them, so training values stand in for them.
for name in sorted(model.src_info()["inputs"].keys() - data.keys()):
    stem = name.removesuffix("_test")
    sources = [f"{stem}_train", stem, *settings["response_variables"]]
    values = np.array(next((data[source] for source in sources if source in data), [1]))
    data[name] = np.resize(values, (settings["n_test"], *values.shape[1:]))
    print(f"{name} holds stand-ins: what is computed from it, such as log_lik, means nothing.")

fit = getattr(model, settings["method"])(data=data, output_dir=folder / "rerun", **settings["arguments"])
print(fit.draws_pd().agg(["mean", "std"]).T.to_string(max_rows=200) if settings["method"] == "sample" else fit)
`;

const NUTPIE_NOTE =
  "nutpie made the original draws, with the settings in original.attempts. CmdStanPy has only Stan's sampler, so " +
  "arguments gives that the same target, with the longer warm-up and the metric that it needs.";

/** The settings that made the draws. Stan's sampler needs a longer warm-up than nutpie, and its own metric. */
function stanSettings({ config, attempts, sampler }: RunRecord) {
  const used = attempts?.findLast((each) => each.sampler === sampler && each.outcome !== "out_of_time")?.settings;
  const settings = { ...STAN_TUNING, ...config, ...used };
  const least = sampler === "nutpie" ? STAN_TUNING.iter_warmup : 0;
  return { ...settings, iter_warmup: Math.max(least, settings.iter_warmup) };
}

/** A method of `CmdStanModel` and its keywords. */
export function cmdStanPyCall(run: RunRecord): { method: string; arguments: object } {
  const [config, { parameters }] = [stanSettings(run), run];
  const { method, seed, inits, chains, iter_sampling, iter_warmup, thin, adapt_delta, max_treedepth, metric } = config;
  const draws = chains * Math.ceil(iter_sampling / thin);
  const firstInits = Array.isArray(inits) ? inits[0] : inits;
  if (method === "optimize") return { method, arguments: { seed, inits: firstInits } };
  if (method === "pathfinder") return { method, arguments: { seed, inits, num_paths: chains, draws } };
  if (method === "laplace") {
    return { method: "laplace_sample", arguments: { seed, draws, opt_args: { seed, inits: firstInits } } };
  }
  // With no warm-up, CmdStanPy wants adaptation turned off, and then refuses its settings.
  const adaptation = iter_warmup > 0 ? { adapt_delta } : { adapt_engaged: false };
  const nuts =
    parameters.length > 0 ? { inits, iter_warmup, ...adaptation, max_treedepth, metric } : { fixed_param: true };
  return { method: "sample", arguments: { seed, chains, iter_sampling, thin, ...nuts } };
}

/** The training file is kept as it was sent, so only its first bytes tell what kind it is. */
async function trainingFile(bucket: R2Bucket, key: string): Promise<{ object: R2Object; path: string }[]> {
  const object = await bucket.get(key, { range: { length: 5 } });
  return object ? [{ object, path: `train.${formatOfTable(await object.text())}` }] : [];
}

export const bundleOperation = defineOperation({
  name: "workflow.bundle",
  input: z.strictObject({ run_id: z.string() }),
  async run({ run_id }, { hub, user, origin }) {
    const run = findRun(hub, user, run_id);
    const prefix = runPrefix(user, run_id);
    const wanted = new Set([
      RUN_ASSETS.model,
      RUN_ASSETS.data,
      RUN_ASSETS.inputs,
      RUN_ASSETS.logs,
      ...sampleAssets(run),
    ]);
    const stored = (await listObjects(hub.bucket, prefix)).map((object) => ({
      object,
      path: object.key.slice(prefix.length),
    }));
    const chosen = stored.filter(({ path }) => wanted.has(path));
    for (const [path, key] of Object.entries(run.shared_assets ?? {})) {
      const object = await hub.bucket.head(key);
      if (object) chosen.push({ object, path });
    }
    if (run.dataset) chosen.push(...(await trainingFile(hub.bucket, run.dataset.key)));

    const { dataset, engine, sampler, attempts, versions, created_at, n_test, response_variables, statistics } = run;
    const settings = {
      version: 1,
      ...cmdStanPyCall(run),
      note: sampler === "nutpie" ? NUTPIE_NOTE : undefined,
      n_test,
      response_variables,
      original: {
        run_id,
        created_at,
        dataset: dataset?.name,
        sha256: dataset?.sha256,
        read: dataset?.read,
        engine,
        sampler,
        attempts,
        versions,
        ...run.score,
      },
    };
    const texts = {
      "rerun.py": RERUN_SCRIPT,
      "settings.json": `${JSON.stringify(settings, null, 2)}\n`,
      "summary.json": `${JSON.stringify(statistics, null, 2)}\n`,
      ...(dataset?.notes && { "dataset.md": dataset.notes }),
    };
    const files = chosen.map(({ object, path }) => ({
      path,
      url: origin + hub.links.file(object.key, user),
      bytes: object.size,
    }));
    return { result: { texts, files } satisfies Bundle };
  },
});
