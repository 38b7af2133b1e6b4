import { rmSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../cli/bootstrap/paths.js";
import { startProduct, temporaryFolder } from "../support/product.ts";
import { median, peerEnvironment, race, time } from "./harness.ts";
import { startPeer } from "./peer.ts";

/** A function that both servers can call. */
const kwargs = { arr_or_dtype: "object" };
const isPeerTool = ({ name }) => name.endsWith("is-object-dtype");

async function call(product, tool, args) {
  const result = await product.call(tool, args);
  if (result.status !== "ok") throw new Error(result.message);
  return result;
}

async function startOurs() {
  const product = await startProduct({ args: ["pandas"] });
  const { tools } = await (await product.mcp()).listTools();
  const callOnce = () => call(product, "call_function", { function: "pandas.api.types.is_object_dtype", kwargs });
  await callOnce();
  return { product, tools, callOnce, [Symbol.asyncDispose]: product.stop };
}

async function startTheirs(bin, cwd) {
  const peer = await startPeer(
    bin,
    (port) => ["allbemcp", "start", "pandas", "--host", "127.0.0.1", "--port", port],
    cwd,
  );
  const { tools } = await peer.client.listTools();
  const callOnce = () => peer.call(tools.find(isPeerTool).name, kwargs);
  await callOnce();
  return { ...peer, tools, callOnce };
}

async function timeStart(start) {
  const started = performance.now();
  await using _server = await start();
  return performance.now() - started;
}

async function largeTable(bench, product) {
  const code = "big = pd.DataFrame(np.random.rand(10**6, 10))\ndef table(): return big.copy(deep=False)";
  await call(product, "execute_python", { code });
  const times = [];
  for (let round = 0; round < 20; round++)
    times.push(await time(() => call(product, "call_function", { function: "table" })));
  const { object_id } = await call(product, "call_function", { function: "table" });
  await call(product, "execute_python", { code: `assert np.shares_memory(${object_id}[0], big[0])` });
  bench.report("Handle and preview of a million-row DataFrame, not copied", median(times), "ms", { atMost: 50 });
}

/** From the call to the first use. The first user pays for the download, and the others are timed. */
async function sharedPackage(bench, product, requirement, module) {
  const times = [];
  for (let round = 0; round < 4; round++) {
    const user = await product.addUser(`${module}${round}`.replace(".", "-"));
    await call(user, "execute_python", { code: "import numpy" });
    times.push(
      await time(async () => {
        await call(user, "install_packages", { packages: [requirement] });
        await call(user, "execute_python", { code: `import ${module}` });
      }),
    );
  }
  bench.report(`Install and import ${requirement}, which another user has`, median(times.slice(1)), "ms", {
    atMost: 1000,
    detail: `the first user waited ${Math.round(times[0])} ms`,
  });
}

export default async function (bench) {
  const bin = peerEnvironment(["allbemcp"]);
  const folder = temporaryFolder();
  // The first start of each reads the library; later ones use what it kept.
  rmSync(join(cacheFolder, "library-tools"), { recursive: true, force: true });
  const starts = { ours: [], theirs: [] };
  for (let round = 0; round < 4; round++) {
    starts.ours.push(await timeStart(startOurs));
    starts.theirs.push(await timeStart(() => startTheirs(bin, folder)));
  }
  for (const [which, pick] of Object.entries({
    first: (times) => times[0],
    later: (times) => median(times.slice(1)),
  })) {
    const [ourStart, theirStart] = [pick(starts.ours), pick(starts.theirs)];
    bench.report(`Command to a pandas result, ${which} start: speed-up over allbemcp`, theirStart / ourStart, "x", {
      atLeast: 2,
      detail: `${Math.round(ourStart)} ms against ${Math.round(theirStart)} ms`,
    });
  }

  await using ours = await startOurs();
  await using theirs = await startTheirs(bin, folder);
  const [ourSize, theirSize] = [ours, theirs].map(({ tools }) => Buffer.byteLength(JSON.stringify(tools)));
  bench.report("tools/list for pandas, built-in tools too: size relative to allbemcp", ourSize / theirSize, "x", {
    atMost: 0.1,
    detail: `${ourSize} bytes against ${theirSize}`,
  });
  const calls = await race({ ours: ours.callOnce, theirs: theirs.callOnce }, { rounds: 1000, warmUp: 1000 });
  bench.report("A call: time relative to allbemcp, which calls in process", calls.ours / calls.theirs, "x", {
    atMost: 1.5,
    detail: `${calls.ours.toFixed(2)} ms against ${calls.theirs.toFixed(2)} ms`,
  });
  await largeTable(bench, ours.product);
  await sharedPackage(bench, ours.product, "humanize", "humanize");
  await sharedPackage(bench, ours.product, "rdkit", "rdkit.Chem");
  rmSync(folder, { recursive: true });
}
