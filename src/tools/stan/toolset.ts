import { evaluationsTable } from "../../hub/tables/evaluations.ts";
import { runsTable } from "../../hub/tables/runs.ts";
import { findRunQuestion } from "../../protocol/runs.ts";
import { answer, type Toolset } from "../tool.ts";
import { getRun, summariseEnd } from "./get-run.ts";
import { findRun } from "./runs.ts";

export const stanToolset: Toolset = {
  tools: [getRun],
  tables: [runsTable, evaluationsTable],
  jobEnds: [summariseEnd],
  answers: [answer(findRunQuestion, ({ user, runId }, hub) => findRun(hub, user, runId))],
};
