// How much of each library's tutorial its tools cover, and whether a task can be finished through handles alone.
import { startProduct } from "../support/product.ts";
import { TUNED } from "./survey-libraries.ts";
import { UNSEEN } from "./survey-unseen.ts";

/** `call` and `method` answer with the plain value, or with the id of the object. */
function callsIn(product, workspace) {
  async function send(tool, fields, args = [], kwargs = {}) {
    const result = await product.call(tool, { ...fields, args, kwargs, workspace });
    if (result.status !== "ok") throw new Error(`${Object.values(fields).at(-1)}: ${result.message}`);
    return result;
  }
  const valueIn = (result) => result.object_id ?? result.data;
  const raw = (name, ...rest) => send("call_function", { function: name }, ...rest);
  return {
    raw,
    call: (...all) => raw(...all).then(valueIn),
    method: (object_id, method, ...rest) => send("call_object_method", { object_id, method }, ...rest).then(valueIn),
  };
}

async function survey(product, tools, { name, module = name, uses, task }) {
  const wanted = uses.trim().split(/\s+/);
  // A tool is named after its library and function. Its description starts with its path, if that has a submodule.
  const paths = tools
    .filter((tool) => tool.name.startsWith(`${module}_`))
    .map(
      (tool) =>
        tool.description.match(`^(?:Calls )?(${module}\\.[\\w.]+)[:.]( |$)`)?.[1] ?? tool.name.replace("_", "."),
    );
  const isListed = (use) => paths.some((path) => path.endsWith(`.${use}`));
  const found = [];
  for (const query of wanted) {
    const { functions = [] } = await product.call("inspect_library", { library: module, query });
    if (functions.some((each) => each.name.endsWith(`.${query}`))) found.push(query);
  }
  const outcome = await task(callsIn(product, "default")).catch((error) => error.message);
  const listed = wanted.filter(isListed);
  const lost = wanted.filter((use) => !found.includes(use));
  console.log(
    `  ${name.padEnd(14)}listed ${listed.length} of ${wanted.length}, found by search ${found.length}; task: ${outcome === true ? "done" : `FAILED ${outcome || ""}`}`,
    lost.length > 0 ? `(not found: ${lost.join(" ")})` : "",
  );
  return { listed: listed.length / wanted.length, found: found.length / wanted.length, done: Number(outcome === true) };
}

export default async function (bench) {
  for (const [which, libraries] of Object.entries({ "tuned on": TUNED, "not tuned on": UNSEEN })) {
    const product = await startProduct({ args: libraries.map(({ name }) => name) });
    const { tools } = await (await product.mcp()).listTools();
    const rows = [];
    for (const library of libraries) rows.push(await survey(product, tools, library));
    await product.stop();
    const total = (key) => rows.reduce((sum, row) => sum + row[key], 0);
    const [label, percent] = [`${rows.length} libraries ${which}`, (key) => (100 * total(key)) / rows.length];
    bench.report(`${label}: tutorial's functions among the 20 tools`, percent("listed"), "%");
    bench.report(`${label}: found by name with inspect_library`, percent("found"), "%");
    bench.report(`${label}: tasks finished by handles`, total("done"), "", { atLeast: rows.length });
  }
}
