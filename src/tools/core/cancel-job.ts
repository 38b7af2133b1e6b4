import { z } from "zod";
import { findJob } from "../../hub/tables/jobs.ts";
import { DESTROYS, defineTool, ok } from "../tool.ts";
import { jobIdInput } from "./wait-job.ts";

const STOP_WAIT_MS = 5000;

export const cancelJob = defineTool({
  name: "cancel_job",
  title: "Cancel a job",
  description: "Stops a running job. Python is interrupted first, so its variables are usually kept.",
  input: jobIdInput,
  output: z.object({
    status: z.literal("ok"),
    job_id: z.string(),
    cancelled: z.boolean().describe("False if the job ended by itself first."),
    state: z.enum(["running", "done", "error", "cancelled"]),
  }),
  annotations: DESTROYS,
  async run({ job_id }, { hub, user }) {
    const wasRunning = hub.jobs.cancel(user, job_id);
    if (wasRunning) await hub.jobs.wait(user, job_id, STOP_WAIT_MS);
    const state = findJob(hub.sql, job_id)?.state;
    return ok({ job_id, cancelled: wasRunning && state !== "done", state });
  },
});
