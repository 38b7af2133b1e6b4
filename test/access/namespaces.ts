// Two network namespaces joined by a cable, and a TLS tunnel into one of them. The host's own network is not touched.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { environmentPrefix } from "../support/product.ts";

export const WORKER_ADDRESS = "192.0.2.1";

const isRoot = process.getuid() === 0;
const UNSHARE = ["unshare", "--net", ...(isRoot ? [] : ["--map-root-user"])];
const run = ([command, ...args]) => execFileSync(command, args, { stdio: "pipe" });

export const canMakeNamespaces = spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "ip", "link"]).status === 0;

/** A namespace lasts as long as the process that holds it, which ends with this one. */
async function hold([command, ...args]) {
  const holder = spawn(command, [...args, "sh", "-c", "ip link set lo up && echo && cat"]);
  await once(holder.stdout, "data");
  const enter = ["nsenter", "--target", String(holder.pid), "--net"];
  return { holder, enter: isRoot ? enter : [...enter, "--user", "--preserve-credentials"] };
}

/** `inWorker` and `inNode` are the words that run a command in each. */
export async function createNamespaces() {
  const worker = await hold(UNSHARE);
  const node = await hold([...worker.enter, "unshare", "--net"]);
  run([...worker.enter, ..."ip link add name cable type veth peer name cable netns".split(" "), `${node.holder.pid}`]);
  for (const [{ enter }, address] of [
    [worker, WORKER_ADDRESS],
    [node, "192.0.2.2"],
  ])
    run([...enter, "sh", "-c", `ip address add ${address}/30 dev cable && ip link set cable up`]);
  const close = () => [worker, node].map(({ holder }) => holder.stdin.end());
  return { inWorker: worker.enter, inNode: node.enter, close };
}

/** Ends TLS and passes the Host header on, as a tunnel service does. */
export async function startTunnel(folder, socketPath) {
  const [keyPath, certificatePath] = [join(folder, "key.pem"), join(folder, "certificate.pem")];
  const options = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  run([join(environmentPrefix, "bin/openssl"), ...options.split(" "), "-keyout", keyPath, "-out", certificatePath]);
  const certificate = readFileSync(certificatePath, "utf8");
  const server = createServer({ key: readFileSync(keyPath), cert: certificate }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, "x-forwarded-proto": "https" };
    const forwarded = request({ socketPath, method: incoming.method, path: incoming.url, headers }, (response) =>
      pipeline(response, outgoing.writeHead(response.statusCode, response.headers), () => {}),
    );
    pipeline(incoming, forwarded, () => {});
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `https://localhost:${server.address().port}`, certificate, close: () => server.close() };
}
