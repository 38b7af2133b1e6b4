import { effectsTask, summariseTask } from "../../../src/protocol/answers.ts";
import { checkPredictionsTask, checkPriorsTask } from "../../../src/protocol/checks.ts";
import { compareTask, predictTask } from "../../../src/protocol/workflow.ts";
import { handle, type Service } from "../service.ts";
import type { StanServices } from "../stan/stan-services.ts";
import type { StatisticsWorkers } from "../stan/statistics/workers.ts";
import { checkPredictions } from "./check-predictions.ts";
import { checkPriors } from "./check-priors.ts";
import { compare } from "./compare.ts";
import { effects } from "./effects/effects.ts";
import { predict } from "./predict.ts";
import { summarise } from "./summarise.ts";

export async function startWorkflowService(stan: StanServices, workers: StatisticsWorkers): Promise<Service> {
  return {
    handlers: [
      handle(compareTask, ({ metric, runs }, job) => compare(stan, job, metric, runs)),
      handle(checkPredictionsTask, (args, job) => checkPredictions(stan, workers, job, args)),
      handle(checkPriorsTask, (args, job) => checkPriors(stan, workers, job, args)),
      handle(summariseTask, (args, job) => summarise(stan, job, args)),
      handle(effectsTask, (args, job) => effects(stan, workers, job, args)),
      handle(predictTask, (args, job) => predict(stan, job, args)),
    ],
  };
}
