import { engineChecksTable } from "../../hub/tables/engine-checks.ts";
import { evaluationsTable } from "../../hub/tables/evaluations.ts";
import { deletedRuns, runsTable, saveResultsFolder } from "../../hub/tables/runs.ts";
import { claimSharedAsset, sharedAssetsTable } from "../../hub/tables/shared-assets.ts";
import { findRunQuestion, resultsFolderQuestion, shareAssetQuestion } from "../../protocol/runs.ts";
import { deletedRunsQuestion } from "../../protocol/stan.ts";
import { answer, type Toolset } from "../tool.ts";
import { checkModel } from "./check-model.ts";
import { nextCheck, takeVerdict } from "./engine-checks.ts";
import { evaluateEnd, fitAndEvaluate, unseal, validateEnd } from "./fit-and-evaluate.ts";
import { getRun, summariseEnd } from "./get-run.ts";
import { getRunHistory } from "./get-run-history.ts";
import { abandonRun, findRun } from "./runs.ts";
import { sample, sampleEnd } from "./sample.ts";

export const stanToolset: Toolset = {
  tools: [checkModel, sample, fitAndEvaluate, getRun, getRunHistory],
  tables: [runsTable, sharedAssetsTable, evaluationsTable, engineChecksTable],
  jobEnds: [sampleEnd, evaluateEnd, validateEnd, summariseEnd],
  answers: [
    unseal,
    abandonRun,
    nextCheck,
    takeVerdict,
    answer(shareAssetQuestion, (claim, { sql }) => claimSharedAsset(sql, claim)),
    answer(findRunQuestion, ({ user, runId }, hub) => findRun(hub, user, runId)),
    answer(deletedRunsQuestion, (_, { sql }) => deletedRuns(sql)),
    answer(resultsFolderQuestion, ({ path }, { sql }, node) => {
      saveResultsFolder(sql, node, path);
      return null;
    }),
  ],
};
