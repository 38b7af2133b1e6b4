// Splits a multipart body as it arrives, through one buffer. `formData()` holds the whole body, and streaming
// parsers need a fresh buffer for each read, of which the runtime lets 64 MB pile up before it collects them.
import { Buffer } from "node:buffer";
import { FermiacError } from "../protocol/errors.ts";
import { uploadTooLarge } from "../storage/store-stream.ts";

const WINDOW_BYTES = 256 * 1024;
const MOST_HEADER_BYTES = 8 * 1024;
const HEADER_END = Buffer.from("\r\n\r\n");

export interface Part {
  name: string;
  fileName: string;
  /** It must be read to its end before the next part. Each piece is overwritten by the one after it. */
  content: AsyncIterable<Buffer>;
}

const malformed = () =>
  new FermiacError("invalid_upload", "The upload broke off or is malformed, so nothing was stored.", "Send it again.");

/** Joins the pieces, keeping at most `most` + 1 bytes, so that the caller can tell that there were too many. */
export async function collect(pieces: AsyncIterable<Buffer>, most: number): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const piece of pieces) bytes = Buffer.concat([bytes, piece.subarray(0, most + 1 - bytes.length)]);
  return bytes;
}

/** Reads a part's name and file name, by giving its headers to the runtime's parser as a form with no content. */
async function identify(head: Buffer): Promise<Omit<Part, "content">> {
  if (head.length > MOST_HEADER_BYTES || !/^[ \t]*\r\n/.test(head.toString("latin1"))) throw malformed();
  const headers = { "content-type": "multipart/form-data; boundary=edge" };
  const alone = new Response(`--edge\r\n${head.toString().trim()}\r\n\r\n\r\n--edge--`, { headers });
  const [[name, value] = []] = await alone.formData().catch(() => []);
  if (name === undefined) throw malformed();
  return { name, fileName: value instanceof File ? value.name : "" };
}

export function openMultipart(request: Request, mostBytes: number) {
  const reader = request.body?.getReader({ mode: "byob" });
  // The first boundary has no line end before it, unlike the rest.
  let unread = Buffer.alloc(WINDOW_BYTES, "\r\n").subarray(0, 2);
  let received = 0;
  let isOver = false;

  async function readMore(): Promise<boolean> {
    const kept = unread.copy(new Uint8Array(unread.buffer));
    const room = new Uint8Array(unread.buffer, kept);
    const { value } = (await reader?.readAtLeast(room.length, room).catch(() => undefined)) ?? {};
    isOver = !value?.length;
    if (!value?.length) return false;
    unread = Buffer.from(value.buffer, 0, kept + value.length);
    received += value.length;
    if (received > mostBytes) throw uploadTooLarge();
    return true;
  }

  /** The bytes up to `mark`, which is then passed over. */
  async function* until(mark: Buffer): AsyncGenerator<Buffer> {
    for (;;) {
      const found = unread.indexOf(mark);
      const end = found >= 0 ? found : Math.max(0, unread.length - mark.length + 1);
      yield unread.subarray(0, end);
      unread = unread.subarray(found >= 0 ? end + mark.length : end);
      if (found >= 0) return;
      if (!(await readMore())) throw malformed();
    }
  }

  async function* parts(boundary: string): AsyncGenerator<Part> {
    const delimiter = Buffer.from(`\r\n--${boundary}`);
    await collect(until(delimiter), 0);
    for (;;) {
      if (unread.length < 2 && !(await readMore())) throw malformed();
      if (unread.toString("latin1", 0, 2) === "--") return;
      const head = await collect(until(HEADER_END), MOST_HEADER_BYTES);
      yield { ...(await identify(head)), content: until(delimiter) };
    }
  }

  /**
   * Reads and drops the rest of the body. Many clients read no answer until they have sent everything, and would see
   * only a broken connection.
   */
  async function discardRest(): Promise<void> {
    while (!isOver && received <= mostBytes) {
      unread = unread.subarray(0, 0);
      await readMore().catch(() => false);
    }
  }

  return { parts, discardRest };
}
