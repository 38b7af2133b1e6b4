import { once } from "node:events";

/** Aborts at Ctrl-C or a request to stop, which from now on no longer ends the process by itself. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort(new Error("Stopped.")));
  return stop.signal;
}

export const aborted = (signal: AbortSignal): Promise<unknown> =>
  signal.aborted ? Promise.resolve() : once(signal, "abort");
