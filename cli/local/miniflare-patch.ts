// Two things that Miniflare has no option for. Each is changed in workerd's configuration, a binary message in which a
// text can be replaced by another of the same length. Miniflare's version is pinned, and both changes are tested.
import { randomBytes } from "node:crypto";
import { HOST_CAPNP_CONNECT, Runtime } from "miniflare";

const PUBLIC = "public\0\0";
const EMPTY_RANGE = "1::/128";

function overwrite(config: Buffer, text: string, replacement: string): void {
  if (!config.includes(text)) throw new Error("This version of Miniflare is not the one that Fermiac pins.");
  while (config.includes(text)) config.write(replacement, config.indexOf(text), text.length);
}

const { updateConfig } = Runtime.prototype;
Runtime.prototype.updateConfig = function (config, ...rest) {
  // A client that knew this host name could open a raw RPC session on a direct socket.
  overwrite(config, HOST_CAPNP_CONNECT, randomBytes(HOST_CAPNP_CONNECT.length).toString("hex"));
  // As on Cloudflare, the Worker reaches only public addresses: a stranger can make it fetch a client's metadata.
  overwrite(config, `${PUBLIC}private\0`, `${PUBLIC}${EMPTY_RANGE}\0`);
  return updateConfig.call(this, config, ...rest);
};
