import { writeFileSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { finished } from "node:stream/promises";
import { processTree } from "../sandbox/process-tree.ts";
import type { Sandboxed } from "../sandbox/sandbox.ts";
import type { ComputeNode } from "../service.ts";
import type { Claim } from "./cores.ts";
import type { Launcher } from "./step.ts";

const STARTING_MS = 100;
const BACKGROUND_NICENESS = Number(process.env.FERMIAC_CHECK_NICENESS ?? constants.priority.PRIORITY_LOW);

/**
 * Lowers a background process's OS priority, so that even work that claims no core, such as a Python cell, goes ahead
 * of it.
 */
function lowerPriority({ child }: Sandboxed): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  // The program comes first, since Linux lets a user change only one session's priority in 0.1 s.
  for (const pid of processTree([child.pid]).toReversed()) {
    try {
      setPriority(pid, BACKGROUND_NICENESS);
      // Linux may share the cores among sessions before it looks at processes, and each sandbox is a session.
      writeFileSync(`/proc/${pid}/autogroup`, String(BACKGROUND_NICENESS));
    } catch {
      // It has just ended, or the system has no such groups.
    }
  }
}

/**
 * Claims a core. Pass the process to `give` once it has started, so that it can be paused when the core is taken away.
 */
export async function claimCore(node: ComputeNode, claim: Omit<Claim, "pause">) {
  let process: Sandboxed | undefined;
  let paused = false;
  const pause = (now: boolean) => {
    paused = now;
    const send = () => process?.signalAll(paused ? "SIGSTOP" : "SIGCONT");
    send();
    // A sandbox that is still starting has no program to stop yet.
    if (paused) setTimeout(send, STARTING_MS).unref();
  };
  const core = await node.cores.claim({ ...claim, pause });
  return {
    give(started: Sandboxed): void {
      process = started;
      if (paused) pause(true);
      if (!claim.job.background) return;
      lowerPriority(started);
      // A process that was being forked has missed it.
      setTimeout(lowerPriority, 2 * STARTING_MS, started).unref();
    },
    [Symbol.dispose]: core[Symbol.dispose],
  };
}

/** Feeds a process its input and waits for the last of its output. */
export async function runToEnd(
  { child, exited }: Sandboxed,
  stdin: string,
  onStdout: (text: string) => void,
  onStderr = onStdout,
): Promise<number | null> {
  const streams = [
    child.stdout?.setEncoding("utf8").on("data", onStdout),
    child.stderr?.setEncoding("utf8").on("data", onStderr),
  ];
  child.stdin?.end(stdin);
  await Promise.allSettled(streams.map((stream) => stream && finished(stream)));
  return (await exited).code;
}

export function createLocalLauncher(node: ComputeNode): Launcher {
  return async (step) => {
    using core = await claimCore(node, step);
    const sandbox = await step.template.start(step.inputs, step);
    core.give(sandbox.process);
    const code = await runToEnd(sandbox.process, step.stdin, step.onOutput);
    return { code, folder: sandbox.folder, [Symbol.asyncDispose]: sandbox[Symbol.asyncDispose] };
  };
}
