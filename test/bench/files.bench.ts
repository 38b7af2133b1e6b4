import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, createReadStream, createWriteStream, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { startProduct, temporaryFolder } from "../support/product.ts";
import { memoryOf, race } from "./harness.ts";

const MB = 1024;

// Otherwise curl first waits a second for a 100 Continue, which workerd never sends.
const curl = (...args) => promisify(execFile)("curl", ["-sSf", "-H", "Expect:", ...args]);

/** The least that a server can do: pipe a request to a file, or a file to a response. */
async function plainServer(file) {
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return pipeline(createReadStream(file, { highWaterMark: 1 << 20 }), response);
    await pipeline(request, createWriteStream(file));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

export default async function (bench) {
  const folder = temporaryFolder();
  const [source, plainCopy] = [join(folder, "large.bin"), join(folder, "copy.bin")];
  const block = randomBytes(1 << 20);
  for (let n = 0; n < MB; n++) appendFileSync(source, block);
  const product = await startProduct();
  await using server = await plainServer(plainCopy);
  const plainUrl = `http://127.0.0.1:${server.address().port}`;
  const route = "/v1/workspaces/default/files/large.bin";
  const ourUrl = ["-H", `Authorization: Bearer ${product.key}`, product.url + route];
  const relative = (name, ours, plain, target) =>
    bench.report(`${name}: speed relative to a plain stream`, plain / ours, "x", {
      ...target,
      detail: `${(ours / 1000).toFixed(2)} s against ${(plain / 1000).toFixed(2)} s`,
    });
  try {
    await product.call("upload_file", { path: "small.txt", text: "a" });
    await product.call("execute_python", { code: "pd, plt" });
    const pids = { daemon: product.daemonPid(), Worker: product.workerdPid() };
    const sizes = Object.entries(pids).map(([name, pid]) => ({ name, pid, before: memoryOf(pid), most: 0 }));
    const watch = setInterval(() => {
      for (const size of sizes) size.most = Math.max(size.most, memoryOf(size.pid));
    }, 20);
    const times = await race(
      {
        // Neither side replaces a file, which would time the disk.
        clear: () => product.fetch(route, { method: "DELETE" }).then(() => rmSync(plainCopy, { force: true })),
        plainIn: () => curl("-T", source, plainUrl),
        in: () => curl("-T", source, ...ourUrl),
        plainOut: () => curl("-o", "/dev/null", plainUrl),
        out: () => curl("-o", "/dev/null", ...ourUrl),
        clearAgain: () => product.fetch(route, { method: "DELETE" }),
        put: async () => (await product.cli(["put", source])).code && Promise.reject(new Error("fermiac put failed")),
      },
      { rounds: 3 },
    );
    clearInterval(watch);
    relative("1 GB in by curl", times.in, times.plainIn, { atLeast: 0.5 });
    relative("1 GB in by fermiac put", times.put, times.plainIn);
    relative("1 GB out by curl", times.out, times.plainOut);
    for (const { name, before, most } of sizes)
      bench.report(`Growth of the ${name} while 1 GB goes in and out`, most - before, "MB", { atMost: 50 });
  } finally {
    await product.stop();
    rmSync(folder, { recursive: true });
  }
}
