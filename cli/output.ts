import type { Progress } from "../src/protocol/messages.ts";

export function printFailure(error: unknown): void {
  const { message, hint, stack } = error as Error & { hint?: string };
  const isDefect = error instanceof TypeError || error instanceof ReferenceError;
  console.error(`fermiac: ${isDefect ? stack : message}${hint ? `\n${hint}` : ""}`);
}

export interface ProgressBar extends Disposable {
  update(progress: Progress): void;
}

/** A bar on stderr, shown from the first update and only on a terminal. */
export async function progressBar(): Promise<ProgressBar> {
  if (!process.stderr.isTTY) return { update() {}, [Symbol.dispose]() {} };
  const { SingleBar } = await import("cli-progress");
  const bar = new SingleBar({ format: "{bar} {percentage}% {text}", clearOnComplete: true, barsize: 24 });
  return {
    update({ stage, message, fraction }) {
      const payload = { text: message ?? stage };
      if (!bar.isActive) bar.start(1, 0, payload);
      bar.update(fraction ?? bar.getProgress(), payload);
    },
    [Symbol.dispose]: () => bar.stop(),
  };
}
