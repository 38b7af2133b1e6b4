// `npm test` and the `test:unit`, `lint`, `bench` and `generate` scripts, each with the set-up that it needs.
import { spawnSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { computeEnvironment, ensureComplete } from "../cli/bootstrap/environment.js";
import { typeScriptArguments } from "../cli/bootstrap/launch.js";
import { packageRoot } from "../cli/bootstrap/paths.js";

const prefix = await ensureComplete(computeEnvironment());
const PATH = [dirname(process.execPath), join(packageRoot, "node_modules/.bin"), process.env.PATH].join(delimiter);

// Benchmarks of the command line start it as the user would.
const env = { ...process.env, PATH, FERMIAC_USER_PATH: process.env.PATH };

function run(command: string, ...args: string[]): void {
  const { status } = spawnSync(command, args, { cwd: packageRoot, stdio: "inherit", env });
  if (status !== 0) process.exit(status ?? 1);
}

const runScript = (entry: string, ...args: string[]) => run(process.execPath, ...typeScriptArguments(entry), ...args);

/** The tools run in an overlay, so that they see the node's own packages and add none to them. */
function runPythonTool(...args: string[]): void {
  const overlay = ["--python", join(prefix, "bin/python"), "--with-requirements", "scripts/python-tools.txt"];
  run(join(prefix, "bin/uv"), "run", "--quiet", "--no-project", ...overlay, ...args);
}

function lint(): void {
  run("biome", "ci", "--error-on-warnings");
  runScript("scripts/generate.ts", "--check");
  runScript("scripts/folder-cycles.ts");
  run("tsc", "--project", ".");
  run("tsc", "--project", "src");
  runPythonTool("ruff", "check");
  runPythonTool("ruff", "format", "--check");
  runPythonTool("mypy", "--python-executable", join(prefix, "bin/python"));
}

const [task, ...filters] = process.argv.slice(2);
if (task === "generate") runScript("scripts/generate.ts");
if (task === "lint" || (task === "test" && filters.length === 0)) lint();
if (task === "test:unit" || (task === "test" && filters.length === 0)) runPythonTool("python", "-m", "pytest");
if (task === "test:unit") run("vitest", "run", ".unit.test.ts");
if (task === "test" || task === "bench") runScript("cli/main.ts", "setup");
if (task === "test") run("vitest", "run", ...filters);
if (task === "bench") runScript("test/bench/run.ts", ...filters);
