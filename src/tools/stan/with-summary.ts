import { jsonBytes, LIMITS } from "../../protocol/limits.ts";
import type { Result } from "../../protocol/replies.ts";
import type { Summary } from "../../protocol/statistics.ts";

/** For the fields that say what was left out, and those that a reply gains later. */
const SPARE_BYTES = 200;

function leftOut(omitted: Map<string, number>): Result {
  if (omitted.size === 0) return {};
  return {
    param_summary_omitted: Object.fromEntries(omitted),
    param_summary_note: "These counts of cells were left out. get_run(run_id, variables) summarises any of them.",
  };
}

/** The result with as much of the summary as fits. The variable that shows most cells gives up its last, so none vanishes early. */
export function withSummary(result: Result, { param_summary, param_summary_omitted = {} }: Summary): Result {
  const byVariable = [...Map.groupBy(Object.entries(param_summary), ([cell]) => cell.replace(/\W.*/, ""))];
  const omitted = new Map(Object.entries(param_summary_omitted));
  let over = jsonBytes({ ...result, param_summary }) + SPARE_BYTES - LIMITS.resultBytes;
  while (byVariable.length > 0 && over + jsonBytes(leftOut(omitted)) > 0) {
    const [variable, cells] = byVariable.reduce((most, each) => (each[1].length >= most[1].length ? each : most));
    const dropped = cells.pop();
    if (!dropped) break;
    over -= jsonBytes(dropped) - "[]".length;
    omitted.set(variable, (omitted.get(variable) ?? 0) + 1);
  }
  return {
    ...result,
    param_summary: Object.fromEntries(byVariable.flatMap(([, cells]) => cells)),
    ...leftOut(omitted),
  };
}
