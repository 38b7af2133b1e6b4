import { checkPredictionsTask, compareTask, predictTask } from "../../../src/protocol/workflow.ts";
import { type ComputeNode, handle, type Service } from "../service.ts";
import { checkPredictions } from "./check-predictions.ts";
import { compare } from "./compare.ts";
import { predict } from "./predict.ts";

export async function startWorkflowService(node: ComputeNode): Promise<Service> {
  return {
    handlers: [
      handle(compareTask, ({ metric, runs }, job) => compare(node, job, metric, runs)),
      handle(checkPredictionsTask, (args, job) => checkPredictions(node, job, args)),
      handle(predictTask, (args, job) => predict(node, job, args)),
    ],
  };
}
