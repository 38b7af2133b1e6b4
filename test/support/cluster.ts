// A Worker and nodes started apart, with a link between them that can be made to fail.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { startInstance } from "../../cli/local/instance.ts";
import { processTree } from "../../compute-node/src/sandbox/process-tree.ts";
import { commandOf, eventually, launch, temporaryFolder, usersOf } from "./product.ts";

export async function startWorkerAlone() {
  const stateDir = temporaryFolder();
  const instance = await startInstance({ stateDir, withoutNode: true }, new AbortController().signal);
  const health = () =>
    fetch(`${instance.url}/health`).then(
      (response) => response.json(),
      () => null,
    );
  const workerdPid = () => processTree([process.pid]).find((pid) => commandOf(pid).includes("workerd serve"));
  return {
    ...usersOf(instance),
    stateDir,
    workerdPid,
    stop: instance.stop,
    untilNodes: (count) => eventually(async () => (await health())?.nodes === count),
    /** Kills workerd, as a deploy does, and waits for Miniflare to bring it back. */
    async crash() {
      const pid = workerdPid();
      process.kill(pid, "SIGKILL");
      await eventually(async () => workerdPid() !== pid && (await health()));
    },
  };
}

export async function startNode(url, key, { args = [], stateDir = temporaryFolder() } = {}) {
  const running = await launch(
    ["node", "--url", url, "--token", key, "--state-dir", stateDir, ...args],
    /node is connected/,
  );
  return { ...running, stateDir, restart: () => running.stop().then(() => startNode(url, key, { args, stateDir })) };
}

/** Stands between a node and the Worker at `url`. */
export async function faultyLink(url) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  const link = {
    /** While set, every write to R2 gets a 500, so no run can be reported. */
    failWrites: false,
    failedWrites: 0,
    /** While set, the node's socket stays open and carries nothing to the Worker. */
    mute: false,
    /** While set, the node cannot open its socket. */
    refuse: false,
    dropSockets() {
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer((incoming, outgoing) => {
    if (link.failWrites && incoming.method === "PUT") {
      link.failedWrites += 1;
      return incoming.resume().on("end", () => outgoing.writeHead(500).end("{}"));
    }
    const { method, headers } = incoming;
    const onward = request({ hostname, port, method, headers, path: incoming.url }, (answer) => {
      answer.on("error", () => outgoing.destroy()).pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    outgoing.on("close", () => outgoing.writableFinished || onward.destroy());
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  });
  server.on("upgrade", (incoming, near) => {
    if (link.refuse) return near.destroy();
    const far = connect({ host: hostname, port, noDelay: true });
    const lines = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    far.write(`GET ${incoming.url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    near.on("data", (bytes) => link.mute || far.write(bytes));
    far.pipe(near);
    sockets.add(near);
    for (const end of [near, far]) {
      end.on("error", () => {});
      end.on("end", () => end.destroy());
      end.on("close", () => {
        sockets.delete(near);
        near.destroy();
        far.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(link, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      link.dropSockets();
      server.close().closeAllConnections();
    },
  });
}
