import { resultsFolderQuestion } from "../../../src/protocol/runs.ts";
import {
  checkTask,
  deletedRunsQuestion,
  evaluateTask,
  forgetRunTask,
  sampleTask,
  validateTask,
} from "../../../src/protocol/stan.ts";
import { handle, type Service } from "../service.ts";
import { checkModel } from "./check-model.ts";
import { sample } from "./sample.ts";
import { evaluate } from "./score/evaluate.ts";
import { createShadowScorer } from "./score/shadow.ts";
import type { StanServices } from "./stan-services.ts";
import { crossValidate } from "./validation/cross-validate.ts";

export async function startStanService(stan: StanServices): Promise<Service> {
  const { node, runs } = stan;
  const scoreShadow = createShadowScorer(stan);
  return {
    handlers: [
      handle(checkTask, (args, job) => checkModel(stan, args, job)),
      handle(sampleTask, (args, job) => sample(stan, args, job)),
      handle(evaluateTask, (args, job) => evaluate(stan, scoreShadow, args, job)),
      handle(validateTask, (args, job) => crossValidate(stan, args, job)),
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
