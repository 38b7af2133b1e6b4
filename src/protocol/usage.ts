// What each user has used, and the limits that the operator has set for them.
import { z } from "zod";
import { nameSchema } from "./names.ts";
import { defineQuestion } from "./tasks.ts";

const limit = z.int().positive().nullable();

/** Null is no limit. Memory and cores are for all of a user's work on one node together. */
export const userLimitsSchema = z.strictObject({ storage_bytes: limit, memory_bytes: limit, cores: limit });
export type UserLimits = z.infer<typeof userLimitsSchema>;

/** A user's limits as one node keeps them. `diskBytes` is what their storage limit leaves for files on that node. */
export const nodeAllowanceSchema = z.object({
  diskBytes: z.number().optional(),
  memoryBytes: z.number().optional(),
  cores: z.number().optional(),
});
export type NodeAllowance = z.infer<typeof nodeAllowanceSchema>;

/** `seconds` is how long the user's jobs have run since this `boot` of the node, so a repeated report adds nothing. */
export const reportUsageQuestion = defineQuestion({
  name: "usage.report",
  params: z.object({ user: nameSchema, boot: z.string(), seconds: z.number(), bytes: z.number() }),
  answer: z.null(),
});

export interface Usage {
  user: string;
  /** The sum of the four parts that follow. */
  storage_bytes: number;
  upload_bytes: number;
  run_bytes: number;
  report_bytes: number;
  /** Workspace files and installed packages, as their nodes last reported them. */
  workspace_bytes: number;
  datasets: number;
  runs: number;
  running_jobs: number;
  compute_seconds: number;
  last_used_at: string | null;
  limits: UserLimits;
}

export interface NodeLoad {
  id: string;
  name: string;
  online: boolean;
  cores: number;
  running_jobs: number;
  connected_at: string;
}

export interface LabUsage {
  users: Usage[];
  nodes: NodeLoad[];
}
