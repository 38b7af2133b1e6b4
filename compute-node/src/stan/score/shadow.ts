// Scores a second test set, for the operator alone. It runs after the reply, so it does not show even in the call's
// duration.

import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { type Run, sampleAssets } from "../../../../src/protocol/runs.ts";
import type { EvaluateArgs } from "../../../../src/protocol/stan.ts";
import type { Dataset } from "../../datasets/dataset.ts";
import type { Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import { requestFor } from "../binding/requests.ts";
import { writeUnlabelled } from "../runs/data-files.ts";
import type { StanServices } from "../stan-services.ts";
import { type SealedRequest, sealedPass } from "./sealed.ts";

const SHADOW_FILE = "shadow-scores.jsonl";

interface ShadowRequest extends Pick<SealedRequest, "program" | "binding" | "drawCount" | "finding"> {
  job: Job;
  args: EvaluateArgs;
  dataset: Dataset;
  run: Run;
}

export function createShadowScorer(stan: StanServices) {
  const stopping = new AbortController();
  stan.node.onStop(() => stopping.abort());
  const inTurn = pLimit(1);

  async function score({ job: { id, user }, args, dataset, run, ...request }: ShadowRequest): Promise<void> {
    const { signal } = stopping;
    const heldOut = await stan.datasets.openShadow(dataset, signal);
    if (!heldOut) return;
    const { config } = args;
    const job = { id: `${id}-shadow`, user, signal, progress: () => {} };
    await using model = stan.engines.open({ job, program: request.program, config });
    const drawFiles = sampleAssets(run).map((asset) => join(run.samples_path, asset));
    await using scratch = await stan.node.folders.scratch();
    const unlabelled = join(scratch.path, "data.json");
    const scored = await bind({
      ...(await requestFor(stan, job, { ...args, dataFile: undefined }, { program: request.program, dataset })),
      ...{ mode: "evaluate", heldOut, data: request.binding.given, coding: request.binding.coding },
    }).then(
      async (binding) => {
        await writeUnlabelled(unlabelled, binding);
        return sealedPass(stan.node, { ...request, model, binding, heldOut, unlabelled, drawFiles });
      },
      // The shadow rows may not bind, as when they hold a level that the run never saw.
      () => undefined,
    );
    const line = {
      version: 1,
      created_at: run.created_at,
      user,
      dataset: args.dataset.name,
      run_id: run.run_id,
      nlpd: run.score?.nlpd,
      shadow_nlpd: scored?.score.nlpd ?? null,
      shadow_nlpd_se: scored?.score.nlpd_se ?? null,
    };
    await appendFile(join(stan.node.settings.resultsDir, SHADOW_FILE), `${JSON.stringify(line)}\n`, { mode: 0o600 });
  }

  return (request: ShadowRequest): void => {
    inTurn(score, request).catch(() =>
      stan.node.log.warn({ run: request.run.run_id }, "The shadow rows could not be read."),
    );
  };
}

export type ShadowScorer = ReturnType<typeof createShadowScorer>;
