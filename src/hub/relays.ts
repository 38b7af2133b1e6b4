// Passes a stream of bytes from one request to another. A node accepts no connections, so this is where it and a
// user's upload or download meet. The reader sets the pace, and nothing is held in memory.
import { randomHex } from "../protocol/names.ts";
import { transferBroken } from "../protocol/workspace-files.ts";

export const RELAY_PATH = "/node/relay/";

export interface Relay extends Disposable {
  id: string;
  /** For a sender inside the Hub. Any other sends a PUT. */
  writable: WritableStream<Uint8Array>;
}

interface Pipe {
  stream: IdentityTransformStream;
  hasReader: boolean;
  /** How many requests have been written to it. */
  parts: number;
}

const brokenTransferResponse = () => Response.json(transferBroken().toResult(), { status: 410 });

export type Relays = ReturnType<typeof createRelays>;

export function createRelays() {
  const pipes = new Map<string, Pipe>();

  return {
    /** With a `length`, a stream that has more or fewer bytes is an error at both ends. */
    open(length?: number): Relay {
      const id = randomHex(32);
      const stream = length === undefined ? new IdentityTransformStream() : new FixedLengthStream(length);
      const pipe = { stream, hasReader: false, parts: 0 };
      pipes.set(id, pipe);
      return {
        id,
        writable: stream.writable,
        [Symbol.dispose]() {
          pipes.delete(id);
          // An end that nobody took would leave the other waiting.
          if (!pipe.hasReader) stream.readable.cancel().catch(() => {});
          if (!stream.writable.locked) stream.writable.abort(transferBroken()).catch(() => {});
        },
      };
    },

    /** GET reads the stream. PUT writes its next `part`, counted from 0, and ends it unless `more` follow. */
    async serve(request: Request): Promise<Response> {
      const { pathname, searchParams } = new URL(request.url);
      const pipe = pipes.get(pathname.slice(RELAY_PATH.length));
      if (request.method === "GET") {
        if (!pipe || pipe.hasReader) return brokenTransferResponse();
        pipe.hasReader = true;
        return new Response(pipe.stream.readable);
      }
      if (pipe?.parts !== Number(searchParams.get("part"))) return brokenTransferResponse();
      pipe.parts += 1;
      const body = request.body ?? new Blob([]).stream();
      return body
        .pipeTo(pipe.stream.writable, { preventClose: searchParams.has("more") })
        .then(() => Response.json({}), brokenTransferResponse);
    },
  };
}
