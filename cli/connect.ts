// How a client command reaches a server.
import { setTimeout as sleep } from "node:timers/promises";
import { FermiacClient } from "./client/client.ts";
import { attachCommand } from "./local/attached-commands.ts";
import type { Instance, InstanceOptions } from "./local/instance.ts";
import { findInstance, type InstanceRecord, StateInUse } from "./local/state.ts";
import { type ClientOptions, tokenFromEnvironment } from "./options.ts";
import { aborted, stopSignal } from "./signals.ts";

const TRIES_BEFORE_NOTICE = 50;

/**
 * Returns the instance that runs on the state folder, or starts one (`own`). Disposing of the result stops only an
 * instance that this call started.
 */
export async function findOrStart(
  options: InstanceOptions,
  signal: AbortSignal,
): Promise<InstanceRecord & { own?: Instance } & AsyncDisposable> {
  for (let tries = 1; ; tries++) {
    const detach = attachCommand(options.stateDir);
    const running = findInstance(options.stateDir);
    if (running && (running.hasNode || options.withoutNode))
      return { ...running, [Symbol.asyncDispose]: async () => detach() };
    detach();
    const { startInstance } = await import("./local/instance.ts");
    try {
      const own = await startInstance(options, signal);
      return { ...own, own, [Symbol.asyncDispose]: own.stop };
    } catch (error) {
      // Another command is starting or stopping one.
      if (!(error instanceof StateInUse)) throw error;
      if (tries === TRIES_BEFORE_NOTICE)
        console.error(`${error.message} Waiting for it; to reach another server, give --url.`);
      await sleep(100, undefined, { signal });
    }
  }
}

/**
 * Runs `work` against `--url`, or the local instance, which is started for it and stopped afterwards if need be.
 * `signal` aborts at Ctrl-C. As `admin` the client holds the admin key, and no node is started.
 */
export async function withClient<Value>(
  options: ClientOptions,
  work: (client: FermiacClient, signal: AbortSignal) => Promise<Value>,
  role: "user" | "admin" = "user",
): Promise<Value> {
  const signal = stopSignal();
  // Work that ignores the signal gets a moment, and then the command ends anyway.
  const run = (url: string, token: string) =>
    Promise.race([
      work(new FermiacClient({ url, token }), signal),
      aborted(signal)
        .then(() => sleep(3000))
        .then(() => Promise.reject(signal.reason)),
    ]);
  const token = options.token ?? (role === "admin" ? process.env.FERMIAC_ADMIN_KEY : tokenFromEnvironment());
  if (options.url) {
    const local = findInstance(options.stateDir);
    const key = token ?? (local?.url === options.url ? local[role === "admin" ? "adminKey" : "ownerKey"] : undefined);
    if (!key)
      throw new Error(
        role === "admin"
          ? "Give the admin key with --token or FERMIAC_ADMIN_KEY."
          : "Give your key with --token or FERMIAC_TOKEN.",
      );
    return run(options.url, key);
  }
  const startOptions = { stateDir: options.stateDir, token: tokenFromEnvironment(), withoutNode: role === "admin" };
  await using instance = await findOrStart(startOptions, signal);
  return await run(instance.url, token ?? (role === "admin" ? instance.adminKey : instance.ownerKey));
}
