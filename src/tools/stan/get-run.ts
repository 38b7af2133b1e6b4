import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { hurryCheck } from "../../hub/tables/engine-checks.ts";
import { patchRun } from "../../hub/tables/runs.ts";
import { DEFAULT_PROB, probSchema, summariseTask } from "../../protocol/answers.ts";
import { runIdSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import { defineTool, READS } from "../tool.ts";
import { presentRun, runResultSchema } from "./present.ts";
import { describeRun, findRun, findStoredRun, preferNodeOf } from "./runs.ts";

export const getRun = defineTool({
  name: "get_run",
  title: "Get a run again",
  description:
    "Returns a stored run with fresh links. With variables, param_summary holds just those, including any that the " +
    "first result left out. For the draws themselves, call load_run(run_id) in execute_python.",
  input: z.strictObject({
    run_id: runIdSchema,
    variables: z
      .array(z.string().max(200))
      .max(200)
      .optional()
      .describe('Variables or cells, such as ["beta", "y_rep[1:50]"]'),
    expressions: z
      .record(z.string().max(100), z.string().max(2000))
      .optional()
      .describe(
        `Contrasts by name, such as {"gap": "a['birch'] - a[1]"}. Arithmetic, comparisons, exp, log, inv_logit, mean…`,
      ),
    prob: probSchema.optional().describe(`The mass of intervals; default ${DEFAULT_PROB}`),
  }),
  output: runResultSchema,
  annotations: READS,
  meta: { ui: { resourceUri: "ui://fermiac/report.html" } },
  run({ run_id, variables = [], expressions, prob }, call) {
    const { hub, user } = call;
    const isPlain = variables.length === 0 && !expressions && !prob;
    const stored = findStoredRun(hub, user, run_id);
    if (stored.engine_check === "pending") hurryCheck(hub.sql, [user, run_id]);
    // A run of release 0.1.0 gains its labels the first time that a node can work them out.
    const gainsLabels = !("error" in stored || stored.dims) && stored.dataset && hub.nodes.online({}).length > 0;
    if (isPlain && !gainsLabels) return describeRun(call, run_id);
    const run = findRun(hub, user, run_id);
    const placement = { ...preferNodeOf(hub, run), memo: { run_id, isPlain } };
    return call.submit(summariseTask, { run, variables, expressions, prob }, placement);
  },
});

export const summariseEnd = onJobEnd(summariseTask, (outcome, { user, origin, memo }, hub) => {
  const [viewer, runId] = [{ user, origin, hub }, String(memo.run_id)];
  if (!outcome.ok) return memo.isPlain ? describeRun(viewer, runId) : errorReply(outcome.error);
  const { summary, labelled, ...answers } = outcome.value;
  if (labelled) patchRun(hub.sql, user, runId, labelled);
  const run = findRun(hub, user, runId);
  const statistics = summary ? { ...run.statistics, param_summary_omitted: undefined, ...summary } : run.statistics;
  return presentRun(viewer, { ...run, statistics }, answers);
});
