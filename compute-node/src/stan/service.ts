import { FermiacError } from "../../../src/protocol/errors.ts";
import { type Run, resultsFolderQuestion } from "../../../src/protocol/runs.ts";
import {
  checkTask,
  deletedRunsQuestion,
  evaluateTask,
  forgetRunTask,
  sampleTask,
  summariseTask,
  validateTask,
} from "../../../src/protocol/stan.ts";
import { handle, type Service } from "../service.ts";
import { checkModel } from "./check-model.ts";
import { sample } from "./sample.ts";
import { evaluate } from "./score/evaluate.ts";
import { createShadowScorer } from "./score/shadow.ts";
import type { StanServices } from "./stan-services.ts";
import { crossValidate } from "./validation/cross-validate.ts";

const ASKED_SUMMARY_BYTES = 10_000;

function requireStored({ withheld }: Run, variables: string[]): void {
  const name = withheld.find((each) => variables.some((asked) => asked.split(/\W/, 1)[0] === each));
  if (!name) return;
  throw new FermiacError(
    "withheld_variable",
    `${name} is computed from the held-out rows, so it was never stored.`,
    "To see it for rows of your own, use predict.",
  );
}

export async function startStanService(stan: StanServices): Promise<Service> {
  const { node, statistics, runs } = stan;
  const scoreShadow = createShadowScorer(stan);
  return {
    handlers: [
      handle(checkTask, (args, job) => checkModel(stan, args, job)),
      handle(sampleTask, (args, job) => sample(stan, args, job)),
      handle(evaluateTask, (args, job) => evaluate(stan, scoreShadow, args, job)),
      handle(validateTask, (args, job) => crossValidate(stan, args, job)),
      handle(summariseTask, async ({ run, variables }, { user, signal }) => {
        requireStored(run, variables);
        const { sampleFiles: files } = await runs.open(user, run, signal);
        return statistics.summary({ user, files, signal, report: variables, summaryBytes: ASKED_SUMMARY_BYTES });
      }),
      handle(forgetRunTask, async ({ runId }, { user }) => {
        await runs.forget(user, runId);
        return { status: "ok" };
      }),
    ],
    async announce() {
      await node.hub.ask(resultsFolderQuestion, { path: node.settings.resultsDir });
      const deleted = await node.hub.ask(deletedRunsQuestion, null);
      await Promise.all(deleted.map(({ user, id }) => runs.forget(user, id)));
    },
  };
}
