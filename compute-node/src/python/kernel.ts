// One sandbox with a Python kernel in it.
import { closeSync } from "node:fs";
import { rm } from "node:fs/promises";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { isInstallUnderWay } from "../install-markers.js";
import { packagesFolder } from "../packages/user-packages.ts";
import { childrenOf, processTree, signalProcess } from "../sandbox/process-tree.ts";
import type { Exit, Sandboxed } from "../sandbox/sandbox.ts";
import { userPython } from "../sandbox/user-python.ts";
import type { ComputeNode } from "../service.ts";
import { warmUpDelayMs } from "../stan/warm-up.ts";
import { type Done, type KernelMessage, readMessages } from "./messages.ts";
import { OutputPipe } from "./output.ts";
import { userProcessesOf } from "./user-processes.ts";

const RESET_WAIT_MS = 3000;

export interface KernelMounts {
  user: string;
  workspace: string;
  overlays: string;
  scriptFolders: string[];
}

export const kernelDied = (message: string): FermiacError =>
  new FermiacError("kernel_died", message, "The next call starts a new kernel.");

function describeExit({ code, signal }: Exit): string {
  const name = signal ?? Object.entries(constants.signals).find(([, number]) => number + 128 === code)?.[0];
  return name ? `The kernel was ended by ${name}.` : `The kernel exited with status ${code}.`;
}

export class Kernel {
  readonly stdout: OutputPipe;
  readonly stderr: OutputPipe;
  /** A folder that the kernel can read and only the node can write. */
  readonly inbox: string;
  readonly scriptFolders: string[];
  /** Resolves, with the reason, when every process is gone. */
  readonly ended: Promise<FermiacError>;
  isAlive = true;
  /** Called for every message except `done`. */
  onMessage: ((message: Exclude<KernelMessage, Done>) => void) | undefined;
  readonly isInstallUnderWay: () => boolean;
  readonly #process: Sandboxed;
  readonly #channel: Duplex;
  readonly #depth: number;
  #reply: ((done: Done | FermiacError) => void) | undefined;
  #reason: FermiacError | undefined;
  #isReady = false;
  readonly #ready: Promise<Done | FermiacError>;

  static async start(node: ComputeNode, mounts: KernelMounts): Promise<Kernel> {
    const inbox = await node.folders.scratch();
    return new Kernel(node, mounts, inbox.path, await OutputPipe.openPair(inbox.path));
  }

  constructor(node: ComputeNode, mounts: KernelMounts, inbox: string, pipes: [OutputPipe, OutputPipe]) {
    [this.stdout, this.stderr] = pipes;
    this.inbox = inbox;
    this.isInstallUnderWay = () => isInstallUnderWay(node.settings.environment);
    this.scriptFolders = mounts.scriptFolders;
    // bubblewrap and its init stand above the parent that forks kernels.
    this.#depth = node.settings.sandbox ? 2 : 0;
    const launch = userPython(node.settings, "fermiac.kernel", {
      scriptFolders: mounts.scriptFolders,
      packages: packagesFolder(node.folders, mounts.user),
      readable: [node.folders.runs(mounts.user), mounts.overlays, inbox],
    });
    const plotsDelaySeconds = Math.max(0, warmUpDelayMs(node.settings) / 1000 - process.uptime());
    this.#process = node.sandbox.start(
      {
        ...launch,
        env: { ...launch.env, FERMIAC_PLOTS_DELAY: String(plotsDelaySeconds) },
        cwd: mounts.workspace,
        workspace: mounts.workspace,
      },
      ["ignore", this.stdout.writeEnd, this.stderr.writeEnd, "pipe"],
    );
    for (const pipe of pipes) closeSync(pipe.writeEnd);
    this.#channel = (this.#process.child.stdio[3] as Duplex).on("error", () => {});
    readMessages(this.#channel, (message) => this.#receive(message));
    this.#ready = this.#nextReply();
    this.ended = this.#process.exited.then((exit) => {
      this.isAlive = false;
      this.#reason ??= kernelDied(describeExit(exit));
      this.#reply?.(this.#reason);
      return this.#reason;
    });
  }

  get pid(): number {
    return this.#process.child.pid ?? 0;
  }

  #receive(message: KernelMessage | Error): void {
    const reply = this.#reply;
    if (message instanceof Error || !reply) {
      this.kill(kernelDied("The code wrote to the kernel's own channel, file descriptor 3."));
    } else if (message.type === "done") {
      [this.#reply, this.#isReady] = [undefined, true];
      reply(message);
    } else {
      this.onMessage?.(message);
    }
  }

  #nextReply(): Promise<Done | FermiacError> {
    return new Promise((resolve) => {
      this.#reply = resolve;
    });
  }

  /**
   * Resolves when the kernel can take a request. It tells the kernel to stop preloading libraries, which the call may
   * not need.
   */
  async whenReady(): Promise<void> {
    if (this.#isReady) return;
    this.#channel.write("\n");
    await this.#ready;
  }

  send(message: object): void {
    this.#channel.write(`${JSON.stringify(message)}\n`);
  }

  /** The kernel's reply, or why it ended without one. */
  request(message: object): Promise<Done | FermiacError> {
    if (!this.isAlive) return this.ended;
    this.send(message);
    return this.#nextReply();
  }

  /** Ends the kernel's process in good order, which closes the code's open files, and forks a new one. */
  async reset(): Promise<void> {
    const stuck = setTimeout(() => this.kill(kernelDied("The kernel did not reset.")), RESET_WAIT_MS);
    await this.request({ op: "reset" });
    clearTimeout(stuck);
    this.killUserProcesses();
    for (const pipe of [this.stdout, this.stderr]) {
      pipe.drain();
      pipe.take()[Symbol.dispose]();
    }
  }

  /** The kernel and its ancestors in the sandbox. They include the sandbox's init, which adopts orphans. */
  #ownProcesses(): number[] {
    const above = this.isAlive ? processTree([this.pid]).slice(0, this.#depth + 1) : [];
    return [...above, ...childrenOf(above[this.#depth] ?? 0)];
  }

  /** Sends SIGINT to the kernel, and to the subprocesses that started after `since`. */
  interrupt(since: number): void {
    if (!this.isAlive) return;
    const own = this.#ownProcesses();
    // macOS has no /proc to find the kernel in, so the whole process group is signalled.
    const kernels = process.platform === "linux" ? own.slice(this.#depth + 1) : [-this.pid];
    for (const pid of [...kernels, ...userProcessesOf(own, since)]) signalProcess(pid, "SIGINT");
  }

  /** Ends every process that user code has started, or those started `since`. */
  killUserProcesses(since?: number): void {
    for (const pid of userProcessesOf(this.#ownProcesses(), since)) signalProcess(pid, "SIGKILL");
  }

  kill(reason: FermiacError): void {
    this.#reason ??= reason;
    this.isAlive = false;
    this.#channel.destroy();
    this.#process.kill();
  }

  /** Frees what is left once the kernel has ended and its last output has been used. */
  async discard(): Promise<void> {
    await this.ended;
    this.#channel.destroy();
    for (const pipe of [this.stdout, this.stderr]) pipe.close();
    await rm(this.inbox, { recursive: true, force: true });
  }
}
