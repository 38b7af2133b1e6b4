// Runs each step as a Slurm job in a folder on shared storage. The folder is the step's whole record, so a job that
// is run again after a restart finds its steps running or done.
import { createHash, hash } from "node:crypto";
import { addAbortListener } from "node:events";
import { createReadStream, existsSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { ComputeNode } from "../service.ts";
import type { SlurmSettings } from "../settings.ts";
import { placeInputs } from "./sandbox-template.ts";
import { createSlurmQueue, hasEnded } from "./slurm-queue.ts";
import type { Launcher, Step } from "./step.ts";

const POLL_MS = 200;
/** How long shared storage may take to show what a job wrote. */
const STORAGE_LAG_MS = 60_000;
/** After a restart, a Slurm job that no job of the Hub has asked for within this time is cancelled. */
const ORPHAN_MS = 600_000;

/** The command arrives as arguments, so nothing needs quoting. The watchdog cannot see it, hence the limits. */
const SCRIPT = `#!/bin/sh
ulimit -d "$1"; ulimit -f "$2"; shift 2
rm -f status
"$@" <stdin >output 2>&1
echo $? >status.partial && mv status.partial status
`;

const jobName = (folder: string): string => `fermiac-${hash("sha256", folder).slice(0, 20)}`;
const nodeIsStopping = ({ reason }: AbortSignal): boolean => reason?.code === "node_stopped";

/** A hash of the step's inputs. It is part of the folder's name, so a step is reused only for exactly the same work. */
async function digestOf({ stdin, inputs }: Step): Promise<string> {
  const digest = createHash("sha256").update(stdin);
  for (const input of Object.values(inputs)) {
    for await (const part of "text" in input ? [input.text] : createReadStream(input.path)) digest.update(part);
  }
  return digest.digest("hex").slice(0, 16);
}

function follow(path: string, onText: (text: string) => void): () => Promise<void> {
  const decoder = new StringDecoder();
  let start = 0;
  return async () => {
    await using file = await open(path).catch(() => undefined);
    for await (const bytes of file?.createReadStream({ start, autoClose: false }) ?? []) {
      start += bytes.length;
      onText(decoder.write(bytes));
    }
  };
}

function statusIn(folder: string): number | undefined {
  const path = join(folder, "status");
  return existsSync(path) ? Number(readFileSync(path, "utf8")) : undefined;
}

/** A status past 128 is a signal, which may be Slurm's own. */
const endedByItself = (status: number | undefined): status is number => status !== undefined && status <= 128;

function endedBySlurm(step: Step, state: string): FermiacError {
  const hint =
    state === "TIMEOUT" ? "Ask the operator to raise --slurm-time." : "Repeat the call, or ask the operator.";
  return new FermiacError("slurm_failed", `Slurm ended ${step.name} in the state ${state}.`, hint);
}

export function createSlurmLauncher(node: ComputeNode, settings: SlurmSettings): Launcher {
  const queue = createSlurmQueue(settings);
  const root = node.folders.state("slurm");
  const orphans = new Set(globSync("*", { cwd: root }).map((name) => join(root, name)));
  const warn = (err: unknown) => node.log.warn({ err }, "A Slurm job could not be cleared away");
  const remove = (folder: string) => rm(folder, { recursive: true, force: true, maxRetries: 5 });
  setTimeout(async () => {
    for (const folder of orphans)
      await queue
        .cancel(jobName(folder))
        .then(() => remove(folder))
        .catch(warn);
  }, ORPHAN_MS).unref();

  async function submit(step: Step, folder: string): Promise<void> {
    rmSync(folder, { recursive: true, force: true });
    const { command, env } = node.sandbox.describe(step.template.describe(folder));
    await placeInputs(folder, step.inputs);
    writeFileSync(join(folder, "stdin"), step.stdin);
    writeFileSync(join(folder, "step.sh"), SCRIPT);
    const { memoryBytes, diskBytes } = node.settings.limits;
    const limits = [memoryBytes / 1024, diskBytes / 512].map((size) => String(Math.ceil(size)));
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    await queue.submit(jobName(folder), folder, [
      join(folder, "step.sh"),
      ...limits,
      "env",
      "-i",
      ...variables,
      ...command,
    ]);
  }

  async function isUnderWay(folder: string): Promise<boolean> {
    if (!existsSync(folder)) return false;
    return !hasEnded(await queue.stateOf(jobName(folder))) || endedByItself(statusIn(folder));
  }

  /** The step's exit code, or null if its signal came first. */
  async function watch(step: Step, folder: string): Promise<number | null> {
    const readOutput = follow(join(folder, "output"), step.onOutput);
    const since = performance.now();
    let deadline = Number.POSITIVE_INFINITY;
    let state = "PENDING";
    let asking = false;
    for (; !step.signal.aborted; await sleep(POLL_MS)) {
      const status = statusIn(folder);
      await readOutput();
      const wentWell = state === "COMPLETED" || state === "UNKNOWN";
      if (endedByItself(status) || (status !== undefined && wentWell)) return status;
      if (wentWell) deadline = Math.min(deadline, performance.now() + STORAGE_LAG_MS);
      if (hasEnded(state) && (!wentWell || performance.now() > deadline)) throw endedBySlurm(step, state);
      if (asking) continue;
      // A controller that is slow or down says nothing about the job, and must not hold up a cancel.
      asking = true;
      void queue
        .stateOf(jobName(folder), since)
        .catch(() => state)
        .then((answer) => {
          [state, asking] = [answer, false];
        });
    }
    return null;
  }

  return async (step) => {
    const folder = join(root, `${step.job.id}-${step.name}-${await digestOf(step)}`);
    step.signal.throwIfAborted();
    orphans.delete(folder);
    let code: number | null = null;
    // A finished step is kept until its whole run ends, in case the node dies first.
    const release = async () => {
      addAbortListener(step.signal, () => void (nodeIsStopping(step.signal) || remove(folder).catch(warn)));
    };
    try {
      if (!(await isUnderWay(folder))) await submit(step, folder);
      code = await watch(step, folder);
    } catch (error) {
      await release();
      throw error;
    }
    if (code === null && !nodeIsStopping(step.signal)) await queue.cancel(jobName(folder)).catch(warn);
    return { code, folder, [Symbol.asyncDispose]: release };
  };
}
