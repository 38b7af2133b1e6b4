import { z } from "zod";
import { expressionsSchema } from "../../protocol/answers.ts";
import { runPrefix } from "../../protocol/names.ts";
import { errorReply, type Reply, type Result } from "../../protocol/replies.ts";
import {
  archiveContents,
  engineCheckSchema,
  RUN_ASSETS,
  type RunRecord,
  runSchema,
  type StoredRun,
  WITHDRAWN,
} from "../../protocol/runs.ts";
import { heldOutScoreSchema, runStatisticsSchema } from "../../protocol/statistics.ts";
import { foldTrouble } from "../../protocol/validation.ts";
import { type Call, ok } from "../tool.ts";
import { withSummary } from "./with-summary.ts";

export type Viewer = Pick<Call, "user" | "origin" | "hub">;

export const runResultSchema = z.looseObject({
  status: z.literal("ok"),
  ...runSchema.pick({ run_id: true, runtime_sec: true, engine: true, engine_reason: true, compile_cached: true }).shape,
  ...runSchema.pick({ sampler: true, attempts: true }).shape,
  ...runStatisticsSchema.shape,
  ...heldOutScoreSchema.partial().shape,
  density_check: runSchema.shape.density_check,
  validation: runSchema.shape.validation,
  expressions: expressionsSchema.optional(),
  improved: z.boolean().optional(),
  engine_check: engineCheckSchema.optional(),
  replaced_by: z.string().optional(),
  logs_path: z.string(),
  samples_path: z.string(),
  logs_url: z.string(),
  samples_url: z.string(),
  report_url: z.string(),
});

const unlessEmpty = <Value extends object>(value: Value): Value | undefined =>
  Object.keys(value).length > 0 ? value : undefined;

function rankingNote({ score, validation, statistics, density_check }: RunRecord): string | undefined {
  const trouble = validation && foldTrouble(validation);
  if (trouble) return `This run is not ranked. ${trouble}`;
  if (!score) return undefined;
  if (density_check?.status !== "passed") return `This score is not ranked. ${density_check?.reason ?? ""}`.trim();
  if (statistics.converged === null) return "Only NUTS runs that converge can be the best.";
  return statistics.converged ? undefined : "The run did not converge, so its score cannot be the best. See the flags.";
}

/** A run's result, with fresh links. `answers` come first, and the summary yields room to them. */
export function presentRun({ user, origin, hub: { links } }: Viewer, run: StoredRun, answers: Result = {}): Reply {
  const { run_id, samples_path } = run;
  const prefix = runPrefix(user, run_id);
  const logs = {
    logs_path: `${samples_path}/${RUN_ASSETS.logs}`,
    logs_url: origin + links.file(prefix + RUN_ASSETS.logs),
  };
  if ("error" in run && run.error.code === WITHDRAWN) {
    const { engine_check, replaced_by, error } = run;
    return ok({
      run_id,
      withdrawn: true,
      engine_check,
      replaced_by,
      message: error.message,
      hint: error.hint,
      ...logs,
    });
  }
  if ("error" in run) return errorReply({ ...run.error, run_id, ...logs });

  const { param_summary: _, param_summary_omitted: __, ...diagnostics } = run.statistics;
  const { r_hat_max, n_divergences, ess_bulk_min } = diagnostics;
  const result = {
    run_id,
    ...answers,
    dataset: run.dataset?.name,
    parent_run_id: run.parent_run_id,
    iter: run.iter,
    notes: run.kind === "sample" ? run.notes : undefined,
    ...run.score,
    validation: run.validation,
    density_check: run.density_check,
    improved: run.improved,
    ranking_note: rankingNote(run),
    ...diagnostics,
    diagnostics: run.kind === "sample" ? { r_hat_max, n_divergences, ess_bulk_min } : undefined,
    warnings: unlessEmpty(run.warnings),
    withheld: unlessEmpty(run.withheld),
    n_dropped: run.n_dropped,
    response_cols: run.kind === "sample" ? unlessEmpty(run.responses) : undefined,
    bound_columns: unlessEmpty(run.bound_columns),
    levels: unlessEmpty(run.levels),
    runtime_sec: run.runtime_sec,
    engine: run.engine,
    engine_reason: run.engine_reason,
    engine_check: run.engine_check,
    compile_cached: run.compile_cached,
    sampler: run.sampler,
    attempts: run.attempts,
    ...logs,
    samples_path,
    samples_url: origin + links.archive(archiveContents(user, run)),
    report_url: origin + links.report(user, run_id),
  };
  return ok(withSummary(result, run.statistics));
}
