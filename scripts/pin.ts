// `npm run pin [-- PLATFORM...]` solves each environment.yml anew, and writes the exact builds to its pins folder.
// `tools` in place of a platform pins the linters and pytest.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { computeEnvironment, ensureUsable } from "../cli/bootstrap/environment.js";
import { CONDA_FORGE, findInstaller, installerVariables } from "../cli/bootstrap/installer.js";
import { condaPlatform, pinsPath, wantedPackages } from "../cli/bootstrap/package-lists.js";
import { cacheFolder, packageRoot } from "../cli/bootstrap/paths.js";

interface Solved {
  name: string;
  version: string;
  build: string;
  depends?: string[];
}

/** The pins must suit every machine, so the solver is told of an old one with no GPU. */
const OLDEST_MACHINE = { CONDA_OVERRIDE_GLIBC: "2.28", CONDA_OVERRIDE_OSX: "13", CONDA_OVERRIDE_CUDA: "" };

/** CmdStan asks for GCC, and clang for its sanitizers and its C interface. Fermiac's builds use none, so they can come later. */
const UNUSED_BY_BUILDS = /^(gxx_|compiler-rt|libclang\d)/;

async function solve(specs: string[], platform: string): Promise<Solved[]> {
  const prefix = join(cacheFolder, "never-created");
  const args = ["create", "--dry-run", "--json", "--prefix", prefix, ...CONDA_FORGE, ...specs];
  const env = { ...installerVariables(), ...OLDEST_MACHINE, CONDA_SUBDIR: platform };
  const { stdout, stderr, status } = spawnSync(await findInstaller(), args, {
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  if (status !== 0) {
    const cause = stderr || JSON.parse(stdout).log_history?.[0]?.message || stdout;
    throw new Error(`The packages for ${platform} cannot be solved.\n${cause}`);
  }
  const solved: Solved[] = JSON.parse(stdout).actions.LINK;
  if (!solved.some(({ depends }) => depends)) throw new Error("Renewing the pins needs micromamba or mamba.");
  return solved;
}

/** `roots` and everything that they depend on. */
function neededFirst(roots: string[], solved: Solved[]): Set<string> {
  const needed = new Set(roots);
  for (const name of needed) {
    for (const dependency of solved.find((each) => each.name === name)?.depends ?? []) {
      if (!UNUSED_BY_BUILDS.test(dependency)) needed.add(dependency.replace(/[ =<>[].*/, ""));
    }
  }
  return needed;
}

async function pin(part: string, platform: string): Promise<void> {
  const wanted = wantedPackages(part, platform);
  const solved = await solve(
    wanted.map(({ spec }) => spec),
    platform,
  );
  const first = neededFirst(
    wanted.filter(({ isLater }) => !isLater).map(({ name }) => name),
    solved,
  );
  const lines = solved.map(({ name, version, build }) => {
    const module = wanted.find((each) => each.name === name)?.module ?? name;
    const note = first.has(name) ? "" : ` # [later] ${module === name ? "" : module}`;
    return `${name}=${version}=${build}${note}`.trim();
  });
  const heading = "# Written by `npm run pin` from environment.yml. Every package is from conda-forge.";
  writeFileSync(pinsPath(part, platform), `${[heading, ...lines.sort()].join("\n")}\n`);
  console.log(`${pinsPath(part, platform)}: ${lines.length} packages`);
}

async function pinTools(): Promise<void> {
  const prefix = await ensureUsable(computeEnvironment());
  const options = ["--universal", "--upgrade", "--no-annotate", "--custom-compile-command", "npm run pin -- tools"];
  const files = ["scripts/python-tools.in", "--output-file", "scripts/python-tools.txt"];
  const args = ["pip", "compile", "--python", join(prefix, "bin/python"), ...options, ...files];
  execFileSync(join(prefix, "bin/uv"), args, { cwd: packageRoot, stdio: "inherit" });
}

const asked = process.argv.slice(2);
for (const target of asked.length > 0 ? asked : [condaPlatform ?? ""]) {
  if (target === "tools") await pinTools();
  else for (const part of ["cli", "compute-node"]) await pin(part, target);
}
