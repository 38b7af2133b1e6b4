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
const runs = [];
for (const seed of [1, 2]) {
  const { run_id, nlpd, param_summary } = await user.call("fit_and_evaluate", {
    ...newFit(),
    config: { seed, chains: 2, iter_sampling: 20 },
  });
  runs.push({ run_id, nlpd, param_summary });
}
writeFileSync(join(stateDir, "expected.json"), JSON.stringify({ key: user.key, runs }));
product.child.kill();
await new Promise((resolve) => product.child.on("exit", resolve));

// Run folders and caches are left out: they must come back from R2.
const leftOut = ["./results", "./node/cache", "./node/scratch", "./disk-reserve"].map((path) => `--exclude=${path}`);
const archive = join(import.meta.dirname, `${PRODUCT.version}.tar.gz`);
execFileSync("tar", ["-czf", archive, "--owner=0", "--group=0", ...leftOut, "-C", stateDir, "."]);
rmSync(stateDir, { recursive: true });
process.exit(0);
