// What `get_run` asks of a run's draws.
import { DEFAULT_PROB, type SummariseArgs } from "../../../src/protocol/answers.ts";
import type { Job } from "../service.ts";
import { axesOfRun, dimsOf, labelStatistics, labelSummary, withIndices } from "../stan/names/labels.ts";
import { readNewRows, withInputs } from "../stan/names/prediction-inputs.ts";
import type { StanServices } from "../stan/stan-services.ts";
import { answerExpressions } from "./expressions/answer.ts";
import { requireStored } from "./stored.ts";

const SUMMARY_BYTES = 10_000;

export async function summarise({ runs, statistics }: StanServices, { user, signal }: Job, args: SummariseArgs) {
  const { run, expressions, prob } = args;
  for (const asked of args.variables) requireStored(run, asked.split(/\W/, 1).join());
  const local = await runs.open(user, run, signal);
  const axes = await axesOfRun(local);
  const isWhole = prob && !expressions && args.variables.length === 0;
  const shown = Object.keys(run.statistics.param_summary);
  const report = isWhole ? shown : args.variables.map((asked) => withIndices(axes, asked));

  async function summary() {
    const request = { user, files: local.sampleFiles, signal, report, summaryBytes: SUMMARY_BYTES, prob };
    const found = await statistics.summary(request);
    const omitted = new Map(Object.entries(isWhole ? (run.statistics.param_summary_omitted ?? {}) : {}));
    for (const [asked, count] of Object.entries(found.param_summary_omitted ?? {})) {
      const name = isWhole ? asked.replace(/\W.*/, "") : asked;
      omitted.set(name, (omitted.get(name) ?? 0) + count);
    }
    const param_summary_omitted = Object.fromEntries(omitted);
    return withInputs(await readNewRows(local), labelSummary(axes, { ...found, param_summary_omitted }));
  }
  return {
    expressions: expressions && (await answerExpressions(local, axes, expressions, prob ?? DEFAULT_PROB, signal)),
    prob: expressions ? (prob ?? DEFAULT_PROB) : prob,
    summary: report.length > 0 ? await summary() : undefined,
    labelled: run.dims ? undefined : { dims: dimsOf(axes), statistics: withLabels() },
  };

  function withLabels() {
    const { param_summary, sampler_diagnostics } = labelStatistics(axes, run.statistics);
    return { param_summary, sampler_diagnostics };
  }
}
