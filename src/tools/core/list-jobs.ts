import { z } from "zod";
import type { JobRecord } from "../../hub/tables/jobs.ts";
import { progressSchema } from "../../protocol/messages.ts";
import { defineTool, ok, READS } from "../tool.ts";

const SHOWN_JOBS = 30;

const listedJobSchema = z.object({
  job_id: z.string(),
  tool: z.string(),
  status: z.enum(["running", "done", "error", "cancelled"]),
  created_at: z.string(),
  ended_at: z.string().optional(),
  progress: progressSchema.optional(),
});
export type ListedJob = z.infer<typeof listedJobSchema>;

export const describeJob = ({ id, tool, state, createdAt, endedAt, progress }: JobRecord): ListedJob => ({
  job_id: id,
  tool,
  status: state,
  created_at: new Date(createdAt).toISOString(),
  ...(endedAt === null ? { progress } : { ended_at: new Date(endedAt).toISOString() }),
});

export const listJobs = defineTool({
  name: "list_jobs",
  title: "List jobs",
  description:
    "Lists your running jobs, then the latest finished ones. Use it to find a job after a dropped connection.",
  input: z.strictObject({}),
  output: z.object({
    status: z.literal("ok"),
    jobs: z.array(listedJobSchema),
  }),
  annotations: READS,
  run: (_, { hub, user }) => ok({ jobs: hub.jobs.list(user, SHOWN_JOBS).map(describeJob) }),
});
