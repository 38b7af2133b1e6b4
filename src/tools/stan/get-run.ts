import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { runIdSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import { summariseTask } from "../../protocol/stan.ts";
import { defineTool, READS } from "../tool.ts";
import { presentRun, runResultSchema } from "./present.ts";
import { describeRun, findRun, nearRun } from "./runs.ts";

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
  }),
  output: runResultSchema,
  annotations: READS,
  meta: { ui: { resourceUri: "ui://fermiac/report.html" } },
  run({ run_id, variables = [] }, call) {
    if (variables.length === 0) return describeRun(call, run_id);
    const run = findRun(call.hub, call.user, run_id);
    return call.submit(summariseTask, { run, variables }, { ...nearRun(call.hub, run), memo: { run_id } });
  },
});

export const summariseEnd = onJobEnd(summariseTask, (outcome, { user, origin, memo }, hub) => {
  if (!outcome.ok) return errorReply(outcome.error);
  const run = findRun(hub, user, String(memo.run_id));
  const statistics = { ...run.statistics, param_summary_omitted: undefined, ...outcome.value };
  return presentRun({ user, origin, hub }, { ...run, statistics });
});
