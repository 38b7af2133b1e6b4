// Carries a call's events from the Hub to the Worker, as lines of JSON on one stream. A callback for each event might
// count toward Cloudflare's limit on a request's subrequests: its documentation does not say. One stream is one call.
import type { JobEvent } from "../protocol/messages.ts";

const encoder = new TextEncoder();

/** The Hub's end. Write errors are ignored, since the job goes on when its reader has disconnected. */
export function writeEvents(stream: WritableStream): Disposable & { write(event: JobEvent): void } {
  const writer = stream.getWriter();
  return {
    write: (event) => void writer.write(encoder.encode(`${JSON.stringify(event)}\n`)).catch(() => {}),
    [Symbol.dispose]: () => void writer.close().catch(() => {}),
  };
}

/** The Worker's end. `ended` resolves after the last event, and never rejects. */
export function readEvents(onEvent: (event: JobEvent) => void): { writable: WritableStream; ended: Promise<void> } {
  const { readable, writable } = new IdentityTransformStream();
  async function read(): Promise<void> {
    let pending = "";
    for await (const text of readable.pipeThrough(new TextDecoderStream())) {
      const lines = text.split("\n");
      lines[0] = pending + lines[0];
      pending = lines.pop() ?? "";
      for (const line of lines) onEvent(JSON.parse(line));
    }
  }
  return { writable, ended: read().catch(() => {}) };
}
