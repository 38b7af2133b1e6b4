// One request to a kernel: its time limit, its cancel, and what it says along the way.
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { PythonRequest } from "../../../src/protocol/python.ts";
import type { Job } from "../service.ts";
import { reportProgress } from "./call-progress.ts";
import type { Kernel } from "./kernel.ts";
import { type Done, emptyDone, type KernelQuestion } from "./messages.ts";
import type { Capture } from "./output.ts";
import { streamOutput } from "./streaming.ts";

/** `os.system` swallows the first interrupt, and code can miss one that comes as it starts. */
const INTERRUPT_AGAIN_MS = 1000;
const KILL_AFTER_MS = 3000;
const GATHER_FIGURES_MS = 30_000;
const OPEN_QUESTIONS = 8;
const AUTO_IMPORT_SECONDS = 120;

export interface AttemptOptions {
  timeoutSeconds: number;
  /** Whether the caller watches the output as it comes, gets its latest lines now and then, or gets none. */
  output: "streamed" | "latest" | "none";
  answer(question: KernelQuestion, signal: AbortSignal): Promise<string>;
}

/** What came of one request. Disposing of it deletes the files that hold long output. */
export interface Attempt extends Disposable {
  done: Done;
  /** Why the node stopped the code, or why the kernel ended. */
  stop?: FermiacError;
  /** Set if the kernel ended. */
  death?: FermiacError;
  stdout: Capture;
  stderr: Capture;
}

const timedOut = (seconds: number) =>
  new FermiacError(
    "timeout",
    `The code was stopped at its limit of ${seconds} s.`,
    "Raise timeout_sec, or do less in one call.",
  );

/** Interrupts first, so that the variables are kept, and kills only a kernel that goes on regardless. */
function createStopper(kernel: Kernel) {
  const began = performance.now();
  let reason: FermiacError | undefined;
  let timers: NodeJS.Timeout[] = [];
  const kill = () =>
    kernel.kill(new FermiacError("kernel_killed", "The code ignored the interrupt, so its kernel was killed.", ""));
  const schedule = (...steps: [() => void, number][]) => {
    timers.forEach(clearTimeout);
    timers = steps.map(([step, ms]) => setTimeout(step, ms));
  };
  return {
    stop(why: FermiacError): void {
      if (reason) return;
      reason = why;
      kernel.interrupt(began);
      schedule([() => kernel.interrupt(began), INTERRUPT_AGAIN_MS], [kill, KILL_AFTER_MS]);
    },
    /** The code has stopped, so the kernel gets time to gather its figures. */
    codeStopped(): void {
      if (!reason || timers.length < 2) return;
      kernel.killUserProcesses(began);
      schedule([kill, reason.code === "timeout" ? GATHER_FIGURES_MS : KILL_AFTER_MS / 2]);
    },
    finish(): FermiacError | undefined {
      schedule();
      if (reason) kernel.killUserProcesses(began);
      return reason;
    },
  };
}

/**
 * The code's time limit. Automatic imports come before its first line, so they have a limit of their own. The code can
 * forge the kernel's messages, so each phase is entered at most once.
 */
function createTimeLimit(seconds: number, onTimeout: (reason: FermiacError) => void) {
  const allow = (limit: number) => setTimeout(() => onTimeout(timedOut(limit)), limit * 1000);
  let timer = allow(seconds);
  let phase: "parsing" | "importing" | "running" = "parsing";
  function advance(from: typeof phase, to: typeof phase, limit: number): void {
    if (phase !== from) return;
    clearTimeout(timer);
    [phase, timer] = [to, allow(limit)];
  }
  return {
    importsBegin: () => advance("parsing", "importing", Math.max(seconds, AUTO_IMPORT_SECONDS)),
    importsEnd: () => advance("importing", "running", seconds),
    restart: () => timer.refresh(),
    clear: () => clearTimeout(timer),
  };
}

export async function attempt(
  kernel: Kernel,
  request: PythonRequest,
  job: Job,
  options: AttemptOptions,
): Promise<Attempt> {
  const stopper = createStopper(kernel);
  const timeLimit = createTimeLimit(options.timeoutSeconds, stopper.stop);
  const cancel = () => stopper.stop(job.signal.reason);
  job.signal.addEventListener("abort", cancel);
  using stream = options.output === "streamed" ? streamOutput(kernel, job) : undefined;
  using _progress = options.output === "none" ? undefined : reportProgress(kernel, job);
  let asking: AbortController | undefined;
  let open = 0;

  async function answer(id: number, question: KernelQuestion): Promise<void> {
    asking ??= new AbortController();
    open += 1;
    try {
      if (open > OPEN_QUESTIONS) throw new FermiacError("busy", "Too many requests at once.", "");
      kernel.send({ answers: id, value: await options.answer(question, asking.signal) });
    } catch (error) {
      const { message, hint } = error as FermiacError;
      if (!asking.signal.aborted) kernel.send({ answers: id, error: `${message} ${hint}` });
    } finally {
      open -= 1;
    }
  }

  /** Restarts the time limit while an import waits for its library to be installed. */
  function waitForInstall(message: string): void {
    if (!kernel.isInstallUnderWay()) return;
    timeLimit.restart();
    job.progress({ stage: "installing", message });
  }

  function beginImports(modifiedCode: string): void {
    timeLimit.importsBegin();
    stream?.imported(modifiedCode);
  }

  kernel.onMessage = (message) => {
    if (message.type === "stopped") stopper.codeStopped();
    else if (message.type === "importing") beginImports(message.code);
    else if (message.type === "imported") timeLimit.importsEnd();
    else if (message.type === "waiting") waitForInstall(message.message);
    else void answer(message.id, message.question);
  };
  const reply = await kernel.request(stream ? { ...request, stream: true } : request);
  timeLimit.clear();
  job.signal.removeEventListener("abort", cancel);
  asking?.abort();
  const [done, death] = reply instanceof FermiacError ? [emptyDone(), reply] : [reply, undefined];
  const stop = stopper.finish() ?? death;
  kernel.stdout.drain();
  kernel.stderr.drain();
  if (request.op === "execute" && done.traceback) kernel.stderr.add(Buffer.from(done.traceback));
  const [stdout, stderr] = [kernel.stdout.take(), kernel.stderr.take()];
  return {
    done,
    stop,
    death,
    stdout,
    stderr,
    [Symbol.dispose]() {
      stdout[Symbol.dispose]();
      stderr[Symbol.dispose]();
    },
  };
}
