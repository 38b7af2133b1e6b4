// What Miniflare has no option for. Each is changed in workerd's configuration, a binary message in which a text can be
// replaced by another of the same length. Miniflare's version is pinned, and each change is tested.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { HOST_CAPNP_CONNECT, Runtime } from "miniflare";

const PUBLIC = "public\0\0";
const EMPTY_RANGE = "1::/128";
const PREFIX_BY_SCAN = "substr(key, 1, length(:prefix)) = :prefix";
/** No UTF-8 text has the byte F8, so it sorts after every key with the prefix. */
const PREFIX_BY_INDEX = "key BETWEEN :prefix AND :prefix||x'F8'".padEnd(PREFIX_BY_SCAN.length);
const R2_SOURCE = new URL("workers/r2/bucket.worker.js", import.meta.resolve("miniflare"));
/** The blocks start small, since most objects are. */
const IN_BLOCKS = `
function inBlocks(body) {
  const reader = body.getReader({ mode: "byob" });
  let size = 2 ** 11;
  async function pull(output) {
    size = Math.min(2 * size, 2 ** 18);
    const { value } = await reader.readAtLeast(size, new Uint8Array(size));
    value?.length ? output.enqueue(value) : output.close();
  }
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) });
}`;

function overwrite(config: Buffer, text: string, replacement: string): void {
  if (!config.includes(text)) throw new Error("This version of Miniflare is not the one that Fermiac pins.");
  while (config.includes(text)) config.write(replacement, config.indexOf(text), text.length);
}

/** Otherwise R2 passes objects through its JavaScript a few kilobytes at a time, at a third of the speed. */
function moveObjectsInBlocks(config: Buffer): void {
  const source = readFileSync(R2_SOURCE, "utf8");
  // The indentation goes, to make room.
  const edited = source
    .replace(/\bvalue(?=\.pipe(Through\(digesting|To\(identity2))/g, "inBlocks(value)")
    .replace(/^ +/gm, "");
  overwrite(config, source, `${IN_BLOCKS}${edited}`.padEnd(source.length));
}

const { updateConfig } = Runtime.prototype;
Runtime.prototype.updateConfig = function (config, ...rest) {
  // A client that knew this host name could open a raw RPC session on a direct socket.
  overwrite(config, HOST_CAPNP_CONNECT, randomBytes(HOST_CAPNP_CONNECT.length).toString("hex"));
  // As on Cloudflare, the Worker reaches only public addresses: a stranger can make it fetch a client's metadata.
  overwrite(config, `${PUBLIC}private\0`, `${PUBLIC}${EMPTY_RANGE}\0`);
  moveObjectsInBlocks(config);
  // Otherwise each listing of R2 reads every key in the bucket.
  overwrite(config, PREFIX_BY_SCAN, PREFIX_BY_INDEX);
  return updateConfig.call(this, config, ...rest);
};
