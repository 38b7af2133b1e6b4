import { jobsTable } from "../../hub/tables/jobs.ts";
import type { Toolset } from "../tool.ts";
import { cancelJob } from "./cancel-job.ts";
import { getCapabilities } from "./get-capabilities.ts";
import { listJobs } from "./list-jobs.ts";
import { waitJob } from "./wait-job.ts";

export const coreToolset: Toolset = { tools: [getCapabilities, waitJob, cancelJob, listJobs], tables: [jobsTable] };
