import { cutText } from "../../../src/protocol/limits.ts";
import type { PythonRequest, WorkspaceResult } from "../../../src/protocol/python.ts";
import type { Job } from "../service.ts";
import type { Attempt } from "./attempt.ts";
import type { Cell } from "./record.ts";
import { isCall, type LibraryCall, sourceOf } from "./recorded-calls.ts";

const SHOWN_CODE = 2000;
const FAILURES_NOTE =
  "Cells that had failed were skipped, so whatever they set before failing is not set now. Check the variables and files of the cells after them.";

/** Runs the steps in order, and stops at one that fails: the rest could go on to wrong results without it. */
export async function replay(
  steps: (Cell | LibraryCall)[],
  job: Job,
  send: (request: PythonRequest, timeoutSeconds?: number) => Promise<Attempt>,
): Promise<Omit<WorkspaceResult, "kernel">> {
  const cells = steps.filter((step): step is Cell => !isCall(step));
  const restored: string[] = [];
  let replayed = 0;
  for (const step of steps) {
    const place = isCall(step) ? `the call of ${step.name}` : `cell ${replayed + 1} of ${cells.length}`;
    job.progress({ stage: "replaying", message: `Running ${place} again`, fraction: replayed / cells.length });
    using attempt = await (isCall(step)
      ? send({ op: "call", ...step })
      : send({ op: "execute", code: step.code, autoImport: step.autoImport }, step.timeoutSeconds));
    const failure = attempt.stop ?? attempt.done.error;
    if (failure) {
      const result = {
        status: "error",
        code: attempt.stop?.code ?? "replay_failed",
        message: `The replay stopped at ${place}: ${failure.message}`,
        hint: "The cells before it ran. export_notebook has the rest, to run by hand.",
        replayed,
        failed_code: cutText(isCall(step) ? sourceOf(step) : step.code, SHOWN_CODE),
      };
      return { result, restored, lost: attempt.death?.message };
    }
    if (!isCall(step)) replayed += 1;
    else if (step.resultId) restored.push(step.resultId);
  }
  const ran = cells.length === 1 ? "1 cell" : `${cells.length} cells`;
  const objects = restored.length > 0 ? " Only the objects that they use are back, under the same ids." : "";
  const message = `The variables and objects were cleared, and ${ran} ran again.${objects}`;
  const warning = cells.some(({ followsFailure }) => followsFailure) ? FAILURES_NOTE : undefined;
  return { result: { status: "ok", message, replayed, warning }, restored };
}
