// A whole Fermiac on this machine: the Worker on Miniflare, and a compute node beside it.
import { ownStamp } from "../../compute-node/src/lock.js";
import type { NodeOptions } from "../options.ts";
import { waitForAttachedCommands } from "./attached-commands.ts";
import { ensureFolder, nodeSettings } from "./node-settings.ts";
import { claimPort, localUrl } from "./ports.ts";
import { claimState, forgetInstance, type InstanceRecord, loadSecrets, recordInstance } from "./state.ts";
import { superviseNode } from "./supervisor.ts";

export interface InstanceOptions extends NodeOptions {
  host?: string;
  /** Any free one if 0 or left out. */
  port?: number;
  uploadPort?: number;
  /** In seconds. */
  callWait?: number;
  token?: string;
  libraries?: string[];
  /** For commands that need only the Worker. */
  withoutNode?: boolean;
  logLevel?: string;
}

export interface Instance extends InstanceRecord {
  /** Rejects if the node gives up. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/** Resolves when the instance is healthy. `signal` gives up on starting it. */
export async function startInstance(options: InstanceOptions, signal: AbortSignal): Promise<Instance> {
  await using started = new AsyncDisposableStack();
  const { host = "127.0.0.1", uploadPort } = options;
  const stateDir = ensureFolder(options.stateDir);
  started.defer(claimState(stateDir));
  const { adminKey, nodeKey, linkSecret, ownerKey: keptKey } = loadSecrets(stateDir);
  const ownerKey = options.token ?? keptKey;
  if (!/^[!-~]+$/.test(ownerKey) || [adminKey, nodeKey].includes(ownerKey)) {
    throw new Error("The owner's key must be printable ASCII with no spaces, and differ from the admin and node keys.");
  }
  const settings = options.withoutNode ? undefined : await nodeSettings(options, options.libraries);
  const port = await claimPort(host, options.port ?? 0, "--port");
  if (uploadPort) await claimPort(host, uploadPort, "--upload-port");
  const url = localUrl(host, port);

  // The node starts first and dials until the Worker answers, so the two load side by side.
  const node = settings && superviseNode({ ...settings, url, token: nodeKey }, options.logLevel ?? "warn");
  started.defer(() => node?.stop());
  signal.addEventListener("abort", () => void node?.stop());
  const { startWorker } = await import("./worker.ts");
  const secrets = { ADMIN_KEY: adminKey, OWNER_KEY: ownerKey, NODE_KEY: nodeKey, LINK_SECRET: linkSecret };
  const worker = await startWorker({
    stateDir,
    host,
    port,
    uploadPort: uploadPort === port ? undefined : uploadPort,
    secrets: { ...secrets, ...(options.callWait && { CALL_WAIT_SECONDS: String(options.callWait) }) },
  });
  started.defer(async () => {
    await node?.stop();
    await worker.dispose();
  });
  const record = { stamp: ownStamp, url, ownerKey, adminKey, hasNode: node !== undefined };
  await node?.ready;
  signal.throwIfAborted();
  recordInstance(stateDir, record);
  started.defer(async () => {
    forgetInstance(stateDir);
    await waitForAttachedCommands(stateDir, signal);
  });
  const running = started.move();
  return { ...record, ended: node?.ended ?? new Promise(() => {}), stop: () => running.disposeAsync() };
}
