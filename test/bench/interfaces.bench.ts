// Every tool through every interface, and every client command, on fresh inputs of the usual size and ten times that.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { tools } from "../../src/tools/table.ts";
import { begin, rest } from "../faults/fits.ts";
import { entry, lineRow, makeRows, NORMAL, program, split, startWith, toCsv } from "../stan/fixtures.ts";
import { fermiacArguments, temporaryFolder } from "../support/product.ts";
import { median, time } from "./harness.ts";

const ROWS = 200;
const ROUNDS = 3;
const REPLICATES = "array[N_train] real y_rep = normal_rng(a + b * x_train, s);";
const MEANS = "vector[N_train] mu = a + b * x_train;";
const FORECASTS = "array[N_test] real y_new = normal_rng(a + b * x_test, s);";

let serial = 0;
/** No cache has seen it. */
const freshModel = (generated = entry(NORMAL)) => program({ generated, transformedData: `real unused = ${++serial};` });
const freshRows = (rows) => makeRows(rows, ++serial, lineRow);
const numbers = (count) => freshRows(count).map(({ x }) => x);

/** For each tool, a function that makes its arguments. */
async function argumentMakers(product, rows) {
  const dataset = `benchmarks/rows${rows}`;
  const { call } = product;
  const evaluate = async () => (await call("fit_and_evaluate", { dataset, stan_code: freshModel() })).run_id;
  const run_ids = [await evaluate(), await evaluate()];
  const { run_id } = await call("sample", { dataset, stan_code: freshModel(REPLICATES + FORECASTS) });
  const withMeans = await call("sample", { dataset, stan_code: freshModel(MEANS) });
  const upload = () => ({ name: `table${++serial}`, csv: toCsv(freshRows(rows)) });
  const table = async () =>
    (await call("call_function", { function: "pandas.Series", args: [numbers(rows)] })).object_id;
  const code = () => ({
    code: numbers(rows / 10)
      .map((value) => `total = np.cos(${value})`)
      .join("\n"),
  });
  const job = async (seconds) => ({
    job_id: await begin(product, "execute_python", { code: `import time; time.sleep(${seconds})` }),
  });
  const finishedJob = await job(0.3);
  const fit = () => ({ dataset, stan_code: freshModel() });
  return {
    wait_job: () => finishedJob,
    cancel_job: () => job(60),
    get_data_summary: () => ({ dataset }),
    upload_dataset: upload,
    delete_data: async () => ({ dataset: (await call("upload_dataset", upload())).dataset }),
    search: () => ({ query: "rows" }),
    fetch: async () => ({ id: (await call("search", { query: run_id })).results[0].id }),
    check_model: fit,
    sample: () => ({ dataset, stan_code: freshModel(REPLICATES) }),
    fit_and_evaluate: fit,
    get_run: () => ({ run_id, variables: ["a", "b"] }),
    get_run_history: () => ({ dataset }),
    compare_runs: () => ({ run_ids }),
    check_predictions: () => ({ run_id }),
    check_priors: () => ({ run_id }),
    effects: () => ({ run_id: withMeans.run_id, variable: "mu", over: "x" }),
    write_report: () => ({ title: `Lines ${++serial}`, markdown: "The slope is **positive**.", run_ids }),
    share_dataset: async () => ({ dataset: (await call("upload_dataset", upload())).dataset, users: ["reader"] }),
    upload_file: () => ({ path: `file${++serial}.csv`, text: toCsv(freshRows(rows)) }),
    export_notebook: () => call("execute_python", code()).then(() => ({})),
    predict: () => ({ run_id, data: { x_test: numbers(rows / 10) } }),
    execute_python: code,
    analyze_imports: code,
    reset_environment: () => call("execute_python", code()).then(() => ({})),
    inspect_library: () => ({ library: "pandas", query: "read a table" }),
    call_function: () => ({ function: "numpy.sort", args: [numbers(rows)] }),
    call_object_method: async () => ({ object_id: await table(), method: "describe" }),
    release_objects: async () => ({ object_ids: [await table()] }),
  };
}

async function medianMs(makeArguments, work) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const args = await makeArguments();
    times.push(await time(() => work(args)));
  }
  return median(times);
}

const shown = (pair) =>
  pair
    .map((ms) => ms.toFixed(0))
    .join(" / ")
    .padStart(14);

async function timeTools(product, makers) {
  const stdio = new Client({ name: "bench", version: "1" });
  const args = [...fermiacArguments, "serve", "--state-dir", product.stateDir];
  await stdio.connect(new StdioClientTransport({ command: process.execPath, args, env: process.env }));
  const interfaces = {
    MCP: product.call,
    stdio: async (name, input) => (await stdio.callTool({ name, arguments: input })).structuredContent,
    REST: (name, input) => rest(product, name, input),
    CLI: async (name, input) =>
      JSON.parse((await product.cli(["call", name, "-"], { input: JSON.stringify(input) })).stdout),
  };
  console.log(
    `  ${"ms, usual / tenfold".padEnd(26)}${Object.keys(interfaces)
      .map((name) => name.padStart(14))
      .join("")}`,
  );
  // The libraries benchmark times installs, which need the package index.
  for (const name of tools.keys().filter((each) => each !== "install_packages")) {
    const cells = [];
    for (const call of Object.values(interfaces)) {
      const checked = async (input) => {
        const result = await call(name, input);
        if (result.status === "error") throw new Error(`${name}: ${result.message}`);
      };
      cells.push(shown(await Array.fromAsync(makers, (maker) => medianMs(maker[name] ?? (() => ({})), checked))));
    }
    console.log(`  ${name.padEnd(26)}${cells.join("")}`);
  }
  await stdio.close();
}

async function timeCommands(product, makers, sizes) {
  const folder = temporaryFolder();
  const file = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const script = (rows) =>
    numbers(rows / 20)
      .map((value, at) => `def f${at}(x: float) -> float:\n  return x * ${value}\n`)
      .join("");
  const commands = {
    execute: (_, maker) => [maker.execute_python().code],
    upload: (rows) => [`file${++serial}`, file("table.csv", toCsv(freshRows(rows)))],
    put: (rows) => [file(`put${++serial}.csv`, toCsv(freshRows(rows)))],
    usage: () => [],
    download: (_, maker) => [maker.get_run().run_id, join(folder, `run${++serial}`)],
    inspect: (rows) => [file("tools.py", script(rows))],
    generate: (rows) => [file("tools.py", script(rows)), "--output-dir", join(folder, `server${++serial}`)],
    libraries: () => [],
    demo: () => [],
    key: () => ["list"],
    doctor: () => [],
  };
  for (const [name, makeArguments] of Object.entries(commands)) {
    const run = async (args) => {
      const { code, stderr } = await product.cli([name, ...args]);
      if (code !== 0) throw new Error(`${name}: ${stderr}`);
    };
    const pair = await Array.fromAsync(sizes, (rows, at) => medianMs(() => makeArguments(rows, makers[at]), run));
    console.log(`  ${`fermiac ${name}`.padEnd(68)}${shown(pair)}`);
  }
  rmSync(folder, { recursive: true });
}

export default async function () {
  const sizes = [ROWS, 10 * ROWS];
  const product = await startWith(
    Object.fromEntries(sizes.map((rows) => [`rows${rows}`, split(freshRows(rows * 1.25), rows)])),
  );
  try {
    const makers = await Array.fromAsync(sizes, (rows) => argumentMakers(product, rows));
    await timeTools(product, makers);
    await timeCommands(product, makers, sizes);
  } finally {
    await product.stop();
  }
}
