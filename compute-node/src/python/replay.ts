import { cutText } from "../../../src/protocol/limits.ts";
import type { Result } from "../../../src/protocol/replies.ts";
import type { Job } from "../service.ts";
import type { Attempt } from "./attempt.ts";
import type { Cell } from "./record.ts";

const SHOWN_CODE = 2000;
const HANDLES_NOTE = " This cell uses a handle, and objects made by library tools are not replayed.";
const FAILURES_NOTE =
  "Cells that had failed were skipped, so whatever they set before failing is not set now. Check the variables and files of the cells after them.";

/** Runs the cells in order, and stops at one that fails: the rest could go on to wrong results without it. */
export async function replay(
  cells: Cell[],
  job: Job,
  run: (cell: Cell) => Promise<Attempt>,
): Promise<{ result: Result; lost?: string }> {
  for (const [replayed, cell] of cells.entries()) {
    const place = `cell ${replayed + 1} of ${cells.length}`;
    job.progress({ stage: "replaying", message: `Running ${place} again`, fraction: replayed / cells.length });
    using attempt = await run(cell);
    const failure = attempt.stop ?? attempt.done.error;
    if (!failure) continue;
    const result = {
      status: "error",
      code: attempt.stop?.code ?? "replay_failed",
      message: `The replay stopped at ${place}: ${failure.message}`,
      hint: `The cells before it ran. export_notebook has the rest, to run by hand.${/\bobj_[0-9a-f]{16}\b/.test(cell.code) ? HANDLES_NOTE : ""}`,
      replayed,
      failed_code: cutText(cell.code, SHOWN_CODE),
    };
    return { result, lost: attempt.death?.message };
  }
  const message = `The variables were cleared, and ${cells.length === 1 ? "1 cell" : `${cells.length} cells`} ran again.`;
  const warning = cells.some(({ followsFailure }) => followsFailure) ? FAILURES_NOTE : undefined;
  return { result: { status: "ok", message, replayed: cells.length, warning } };
}
