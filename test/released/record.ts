// `node test/released/record.ts` saves a small state folder as this version writes it. Run it once for each release.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PRODUCT } from "../../src/protocol/product.ts";
import { newFit } from "../faults/fits.ts";
import { startProduct } from "../support/product.ts";

const stateDir = `/tmp/fermiac-${PRODUCT.version}`;
rmSync(stateDir, { recursive: true, force: true });
const product = await startProduct({ stateDir });
const user = await product.addUser("second");
await user.call("upload_dataset", { name: "doses", csv: "dose,y\n1,2.5\n2,3.25\n" });
await user.call("execute_python", { code: "open('notes.txt', 'w').write('kept')" });
const { object_id } = await user.call("call_function", { function: "numpy.random.default_rng", args: [1] });
await user.call("execute_python", { code: `${object_id}.random()` });
const runs = [];
for (const seed of [1, 2]) {
  const { run_id, nlpd, param_summary } = await user.call("fit_and_evaluate", {
    ...newFit(),
    config: { seed, chains: 2, iter_sampling: 20 },
  });
  runs.push({ run_id, nlpd, param_summary });
}

const rows = Array.from({ length: 12 }, (_, at) => `${at},5;${(2 * at + Math.sin(at)).toFixed(2).replace(".", ",")}`);
const table = { name: "lines", csv: ["Survey", "x;y", ...rows].join("\n"), read: { decimal: "," } };
const { dataset } = await user.call("upload_dataset", table);
await user.call("share_dataset", { dataset, users: ["owner"] });
const config = { chains: 2, iter_sampling: 20 };
const validated = await user.call("fit_and_evaluate", { ...newFit(), dataset, config, validation: { folds: 2 } });
const run_ids = [validated.run_id];
await user.call("check_priors", { run_id: validated.run_id });
await user.call("write_report", { title: "Lines", markdown: "The slope is **two**.", run_ids });

/** Calls that a later version must answer alike, each with the fields that it must keep. */
const calls = [];
for (const [tool, args, fields] of [
  ["get_data_summary", { dataset }, ["n_train"]],
  ["get_run", { run_id: validated.run_id }, ["nlpd", "validation", "sampler", "param_summary"]],
  ["export_notebook", {}, ["cells"]],
  ["reset_environment", { replay: true }, ["replayed"]],
]) {
  const result = await user.call(tool, args);
  calls.push([tool, args, Object.fromEntries(["status", ...fields].map((field) => [field, result[field]]))]);
}
writeFileSync(join(stateDir, "expected.json"), JSON.stringify({ key: user.key, runs, calls }));
product.child.kill();
await new Promise((resolve) => product.child.on("exit", resolve));

// Run folders and caches are left out: they must come back from R2.
const leftOut = ["./results", "./node/cache", "./node/scratch", "./disk-reserve"].map((path) => `--exclude=${path}`);
const archive = join(import.meta.dirname, `${PRODUCT.version}.tar.gz`);
execFileSync("tar", ["-czf", archive, "--owner=0", "--group=0", ...leftOut, "-C", stateDir, "."]);
rmSync(stateDir, { recursive: true });
process.exit(0);
