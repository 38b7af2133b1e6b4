// What each release stored opens, whole, in this one.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DATASET } from "../faults/fits.ts";
import { connectAs, startProduct, temporaryFolder } from "../support/product.ts";

const archives = readdirSync(import.meta.dirname).filter((name) => name.endsWith(".tar.gz"));

test.each(archives)("the state folder in %s opens", async (archive) => {
  const stateDir = temporaryFolder();
  execFileSync("tar", ["-xzf", join(import.meta.dirname, archive), "--no-same-owner", "-C", stateDir]);
  const { key, runs, calls = [] } = JSON.parse(readFileSync(join(stateDir, "expected.json"), "utf8"));
  const product = await startProduct({ stateDir });
  onTestFinished(product.stop);
  const user = connectAs(product.url, key);

  for (const [tool, args, kept] of calls) expect(await user.call(tool, args)).toMatchObject(kept);
  for (const run of runs) expect(await user.call("get_run", { run_id: run.run_id })).toMatchObject(run);
  const { entries } = await user.call("get_run_history", { dataset: DATASET });
  expect(entries).toMatchObject(runs.map(({ run_id, nlpd }) => ({ run_id, nlpd })));
  expect((await user.call("compare_runs", { run_ids: runs.map(({ run_id }) => run_id) })).status).toBe("ok");

  const draws = `load_run("${runs[0].run_id}").posterior["b"].shape`;
  const code = `print(open("notes.txt").read(), load_dataset("_uploaded/doses").y.tolist(), ${draws})`;
  expect((await user.call("execute_python", { code })).stdout).toBe("kept [2.5, 3.25] (2, 20)\n");
});
