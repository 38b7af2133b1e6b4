// `npm test` and the `test:unit`, `lint`, `bench` and `generate` scripts, each with the set-up that it needs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname, join } from "node:path";
import { computeEnvironment, ensureComplete } from "../cli/bootstrap/environment.js";
import { typeScriptArguments } from "../cli/bootstrap/launch.js";
import { packageRoot } from "../cli/bootstrap/paths.js";

const prefix = await ensureComplete(computeEnvironment());
const PATH = [dirname(process.execPath), join(packageRoot, "node_modules/.bin"), process.env.PATH].join(delimiter);

// Benchmarks of the command line start it as the user would.
const env = { ...process.env, PATH, FERMIAC_USER_PATH: process.env.PATH };

type Command = [program: string, ...args: string[]];

/** Runs the commands one after another, until one fails. */
async function runInTurn(commands: Command[]): Promise<void> {
  for (const [program, ...args] of commands) {
    const [status] = await once(spawn(program, args, { cwd: packageRoot, stdio: "inherit", env }), "exit");
    if (status === 0) continue;
    process.exitCode = status ?? 1;
    return;
  }
}

/** Runs the lists side by side, and exits if a command failed. */
async function run(...lists: Command[][]): Promise<void> {
  await Promise.all(lists.map(runInTurn));
  if (process.exitCode) process.exit();
}

const script = (entry: string, ...args: string[]): Command => [
  process.execPath,
  ...typeScriptArguments(entry),
  ...args,
];

/** The tools run in an overlay, so that they see the node's own packages and add none to them. */
function pythonTool(...args: string[]): Command {
  const overlay = ["--python", join(prefix, "bin/python"), "--with-requirements", "scripts/python-tools.txt"];
  return [join(prefix, "bin/uv"), "run", "--quiet", "--no-project", ...overlay, ...args];
}

const lintTypeScript: Command[] = [
  ["biome", "ci", "--error-on-warnings"],
  script("scripts/generate.ts", "--check"),
  script("scripts/folder-cycles.ts"),
  ["tsc", "--project", "."],
  ["tsc", "--project", "src"],
];
const lintPython = [
  pythonTool("ruff", "check"),
  pythonTool("ruff", "format", "--check"),
  pythonTool("mypy", "--python-executable", join(prefix, "bin/python")),
];
const pytest = pythonTool("python", "-m", "pytest");
const setup = script("cli/main.ts", "setup");

const [task, ...filters] = process.argv.slice(2);
if (task === "generate") await run([script("scripts/generate.ts")]);
if (task === "lint") await run(lintTypeScript, lintPython);
if (task === "test:unit") await run([pytest], [["vitest", "run", "--no-isolate", "--maxWorkers=2", ".unit.test.ts"]]);
if (task === "test" && filters.length === 0) await run([...lintTypeScript, pytest], lintPython);
if (task === "test") await run([setup, ["vitest", "run", ...filters]]);
if (task === "bench") await run([setup, script("test/bench/run.ts", ...filters)]);
