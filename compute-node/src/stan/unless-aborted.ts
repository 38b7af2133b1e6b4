import { addAbortListener } from "node:events";

/** Settles as `work` does, or sooner with the signal's reason. */
export function unlessAborted<Value>(work: Promise<Value>, signal?: AbortSignal): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(listener[Symbol.dispose]);
  });
}
