// Reports the latest output of a call that takes a while.
import { cutText } from "../../../src/protocol/limits.ts";
import type { Job } from "../service.ts";
import type { Kernel } from "./kernel.ts";

const FIRST_MS = 200;
const EVERY_MS = 1000;
/** The Hub forgets a job's progress when it hibernates, so a silent call repeats it. */
const REPEAT_MS = 15_000;
const LATEST_CHARACTERS = 1000;

export function reportProgress(kernel: Kernel, job: Job): Disposable {
  let last = { stdout: "", stderr: "", at: Number.NEGATIVE_INFINITY };

  function report(): void {
    timer = setTimeout(report, EVERY_MS);
    const [stdout, stderr] = [kernel.stdout.latest(LATEST_CHARACTERS), kernel.stderr.latest(LATEST_CHARACTERS)];
    if (stdout === last.stdout && stderr === last.stderr && Date.now() - last.at < REPEAT_MS) return;
    const newest = stdout === last.stdout && stderr ? stderr : stdout;
    const line = newest.trimEnd().split("\n").at(-1);
    job.progress({ stage: "running", message: line ? cutText(line, 200) : undefined, stdout, stderr });
    last = { stdout, stderr, at: Date.now() };
  }

  let timer = setTimeout(report, FIRST_MS);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
