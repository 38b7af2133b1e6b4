// One host process in probe mode. `native/probe/probe.hpp` is the other end.
import type { Readable } from "node:stream";
import { claimCore } from "../../launchers/local.ts";
import { callsAny } from "../syntax/walk.ts";
import { type EngineRun, type Host, toRequest } from "./host.ts";
import { createHostEvents, explainFailure } from "./host-events.ts";
import type { ProbeRequest } from "./types.ts";

const HEADER_BYTES = 12;
const MOST_FRAME_BYTES = 2 ** 30;

export interface Frame {
  values: Float64Array;
  width: number;
  text: string;
}

export interface ProbeProcess extends AsyncDisposable {
  host: Host;
  folder: string;
  /** One frame for each case. Throws if the process ends. */
  ask(query: object, cases: object[]): Promise<Frame[]>;
  /** Ends the process and leaves its folder. */
  stop(): Promise<unknown>;
}

/** Ends with the stream, or at a frame that is too large to be believed. */
async function* readFrames(stream: Readable): AsyncGenerator<Frame> {
  let header: Buffer | undefined;
  let part = Buffer.alloc(HEADER_BYTES);
  let filled = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    for (let used = 0; used < chunk.length || filled === part.length; ) {
      const copied = chunk.copy(part, filled, used);
      used += copied;
      filled += copied;
      if (filled < part.length) break;
      if (header) {
        const values = new Float64Array(part.buffer, 0, header.readUInt32LE(4));
        yield { values, width: header.readUInt32LE(8), text: part.toString("utf8", values.byteLength) };
      }
      header = header ? undefined : part;
      const size = header ? header.readUInt32LE(0) + 8 * header.readUInt32LE(4) : HEADER_BYTES;
      if (size > MOST_FRAME_BYTES) return;
      [part, filled] = [Buffer.alloc(size), 0];
    }
  }
}

export async function startProbeProcess(run: EngineRun, host: Host, request: ProbeRequest): Promise<ProbeProcess> {
  const draws = Object.fromEntries((request.drawFiles ?? []).map((path, i) => [`draws-${i}.csv`, { path }]));
  const sandbox = await host.template.start(
    { ...host.inputs, ...draws, "data.json": { path: request.dataFile } },
    host,
  );
  const { child, exited, kill } = sandbox.process;
  const replies = child.stdout as Readable;
  const incoming = readFrames(replies);
  const closed = new Promise((resolve) => child.once("close", resolve));
  const events = createHostEvents();
  child.stderr?.setEncoding("utf8").on("data", (text: string) => request.sealed || events.add(text));
  const random = callsAny(run.program.tree, /_rng$/);
  const probe = { draws: Object.keys(draws).map((name) => `in/${name}`), random };
  child.stdin?.write(toRequest({ seed: run.config.seed, source: host.source, probe }));

  async function stop() {
    kill();
    replies.destroy();
    await closed;
    return exited;
  }

  async function ask(query: object, cases: object[]): Promise<Frame[]> {
    using core = await claimCore(run.node, { job: run.job, signal: host.signal, urgent: true });
    core.give(sandbox.process);
    child.stdin?.write(toRequest({ ...query, cases }));
    const frames: Frame[] = [];
    while (frames.length < cases.length) {
      const { value: frame } = await incoming.next().catch(() => ({ value: undefined }));
      if (!frame) {
        // A process that has closed its output is about to give its own exit code.
        const { code } = await (replies.readableEnded ? closed.then(() => exited) : stop());
        host.signal.throwIfAborted();
        throw explainFailure(events, code);
      }
      frames.push(frame);
    }
    return frames;
  }

  return { host, folder: sandbox.folder, ask, stop, [Symbol.asyncDispose]: sandbox[Symbol.asyncDispose] };
}
