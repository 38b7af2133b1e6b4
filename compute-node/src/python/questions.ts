// Answers `load_dataset`, `save_dataset` and `load_run`.
import { FermiacError, toErrorResult } from "../../../src/protocol/errors.ts";
import { runIdSchema } from "../../../src/protocol/names.ts";
import type { ComputeNode } from "../service.ts";
import { createRunStore } from "../stan/runs/run-store.ts";
import type { KernelQuestion } from "./messages.ts";

export interface Asker {
  user: string;
  workspace: string;
  inbox: string;
}

async function respond(
  node: ComputeNode,
  { user }: Asker,
  question: KernelQuestion,
  signal: AbortSignal,
): Promise<string> {
  if (question.name !== "load_run") throw new FermiacError("unsupported", "This node has no datasets.", "");
  if (!runIdSchema.safeParse(question.run).success) {
    throw new FermiacError("unknown_run", "A run id is 12 hex digits.", "Use the run_id that sample returned.");
  }
  return (await node.use(createRunStore).open(user, question.run, signal)).folder;
}

/** Throws only a `FermiacError`, since user code reads it. */
export function answerKernel(
  node: ComputeNode,
  asker: Asker,
  question: KernelQuestion,
  signal: AbortSignal,
): Promise<string> {
  return respond(node, asker, question, signal).catch((error) => {
    throw FermiacError.from(toErrorResult(error, (err) => signal.aborted || node.log.error({ err }, "defect")));
  });
}
