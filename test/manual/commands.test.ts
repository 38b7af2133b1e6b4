// Runs the commands of the README and the tutorial as they are printed.
import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { environmentPrefix, fermiacArguments, startProduct, temporaryFolder } from "../support/product.ts";

const run = promisify(execFile);
const root = join(import.meta.dirname, "../..");
/** What `conda activate` does, for the compilers that CmdStan's own makefile needs. */
const ACTIVATE =
  'export CONDA_PREFIX=$0 PATH=$0/bin:$PATH; for each in $0/etc/conda/activate.d/*.sh; do . $each; done; "$@"';

const cwd = temporaryFolder();
const read = (name: string) => readFileSync(join(cwd, name), "utf8");
const result = (name: string) => JSON.parse(read(`${name}.json`));
let product: Awaited<ReturnType<typeof startProduct>>;

const blocksOf = (page: string, language: string) =>
  [...readFileSync(join(root, page), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter(([, written]) => written === language)
    .map(([, , block]) => block);

/** Runs a page's `sh` blocks against the product. `npm start` and `npm test` are what this test already stands in. */
async function runCommands(page: string) {
  const command = [process.execPath, ...fermiacArguments].map((part) => JSON.stringify(part)).join(" ");
  const script = `fermiac() { ${command} "$@"; }
npm() { case "$*" in start* | test) ;; "run -s fermiac -- "*) fermiac "\${@:5}" ;; *) return 1 ;; esac; }
${blocksOf(page, "sh").join("")}`;
  const env = { ...process.env, FERMIAC_STATE_DIR: product.stateDir };
  return (await run("bash", ["-eo", "pipefail", "-c", script], { cwd, env })).stdout;
}

beforeAll(async () => {
  cpSync(join(root, "examples"), join(cwd, "examples"), { recursive: true });
  product = await startProduct();
});
afterAll(async () => {
  await product.stop();
  rmSync(cwd, { recursive: true });
});

test("the README's commands give the score that it shows", async () => {
  const printed = await runCommands("README.md");
  const shown = JSON.parse(blocksOf("README.md", "json")[0]);
  const { runs } = await product.call("list_runs");
  expect(runs).toMatchObject([{ converged: true, nlpd: expect.closeTo(shown.nlpd, 1) }]);
  expect(printed).toContain('"label": "Peat"');
});

test("the tutorial's commands do what it says", async () => {
  expect(blocksOf("docs/tutorial.md", "stan")).toEqual(
    ["light", "compost"].map((name) => read(`examples/models/${name}.stan`)),
  );
  await runCommands("docs/tutorial.md");
  expect(result("upload")).toMatchObject({ n_train: 90, response_cols: ["Height (cm)"] });
  expect(result("light")).toMatchObject({ converged: true, n_dropped: 2 });
  expect(result("light-check").misfits.join()).toContain("changes with Compost");
  expect(result("comparison").ranking[1]).toMatchObject({ notes: "Light alone", verdict: "worse" });
  expect([result("compost-check").verdict, result("priors").verdict]).toEqual(["passed", "passed"]);
  expect(result("contrast").expressions.peat_minus_coir.mean).toBeCloseTo(1.95, 1);
  expect(result("effects").contrasts.at(-1)).toMatchObject({ by: "Peat", value: 16, mean: expect.closeTo(4.7, 1) });
  expect(result("prediction").param_summary["mu_test[1]"].mean).toBeCloseTo(14.12, 1);
  const page = await (await fetch(result("report").html_url)).text();
  expect(page).toContain("Peat grows the tallest seedlings");
  expect(page).toContain('alt="Mean height by hours of light, in each compost"');
});

test("the tutorial's download reruns with CmdStanPy alone", async () => {
  expect(readdirSync(join(cwd, "compost-run/samples"))).toHaveLength(4);
  expect(read("compost-run/train.csv")).toContain("Pot,Compost,Light (h),Height (cm)");
  const python = [join(environmentPrefix, "bin/python"), join(cwd, "compost-run/rerun.py")];
  const { stdout } = await run("bash", ["-c", ACTIVATE, environmentPrefix, ...python], {
    env: { PATH: "/usr/bin:/bin" },
  });
  const { mean, sd } = result("compost").param_summary.per_hour;
  expect(Math.abs(Number(stdout.match(/^per_hour\s+(\S+)/m)?.[1]) - mean)).toBeLessThan(0.2 * sd);
});

test("download fills only an empty folder, and leaves none behind when it fails", async () => {
  expect(await product.cli(["download", result("compost").run_id, cwd])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not empty"),
  });
  expect(await product.cli(["download", "0".repeat(12), join(cwd, "none")])).toMatchObject({ code: 1 });
  expect(existsSync(join(cwd, "none"))).toBe(false);
});
