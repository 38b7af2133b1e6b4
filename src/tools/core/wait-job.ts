import { z } from "zod";
import { defineTool, READS } from "../tool.ts";

export const jobIdInput = z.strictObject({ job_id: z.string().max(100) });

export const waitJob = defineTool({
  name: "wait_job",
  title: "Wait for a job",
  description:
    'A call still running after 45 s answers {status: "running", job_id} and goes on. This waits another 45 s and returns ' +
    'the result of that call, or "running" again. Use it rather than repeating the call.',
  input: jobIdInput,
  output: z.looseObject({}).describe("The result of the call that started the job."),
  annotations: READS,
  run: ({ job_id }, call) => call.follow(job_id),
});
