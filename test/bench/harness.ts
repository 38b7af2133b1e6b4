// What every benchmark file is given.
import { execFile, execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { cacheFolder } from "../../cli/bootstrap/paths.js";
import { environmentPrefix } from "../support/product.ts";

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => quantile(values, 0.5);
export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** How long `work` takes, in milliseconds. */
export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median milliseconds of each contender. They take turns, so that a noisy moment falls on all of them. */
export async function race(contenders, { rounds, warmUp = 0 }) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      const ms = await time(() => work(round));
      if (round >= 0) times[name].push(ms);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** A process's resident memory in MB: `VmRSS` now, or `VmHWM` at its peak. */
export const memoryOf = (pid, field = "VmRSS") =>
  Number(readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s+(\\d+)`)[1]) / 1024;

/** The bin folder of a Python that has the product's packages and these too. Peers never enter the product's environment. */
export function peerEnvironment(requirements) {
  const folder = join(cacheFolder, "peers", hash("sha256", [environmentPrefix, ...requirements].join()).slice(0, 12));
  const run = (...args) => execFileSync(join(environmentPrefix, "bin/uv"), args, { stdio: ["ignore", 2, 2] });
  if (!existsSync(join(folder, "ready"))) {
    run(
      "venv",
      "--quiet",
      "--clear",
      "--system-site-packages",
      "--python",
      join(environmentPrefix, "bin/python"),
      folder,
    );
    run("pip", "install", "--quiet", "--compile-bytecode", "--python", join(folder, "bin/python"), ...requirements);
    writeFileSync(join(folder, "ready"), "");
  }
  return join(folder, "bin");
}

/** What a script prints in the activated environment, where CmdStanPy builds and samples as it does for anyone. */
export async function runStockPython(script, cwd) {
  const activated = `export CONDA_PREFIX="$0" PATH="$0/bin:$PATH"; for script in "$0"/etc/conda/activate.d/*.sh; do . "$script"; done >&2; exec python -c "$1"`;
  return (await promisify(execFile)("bash", ["-c", activated, environmentPrefix, script], { cwd })).stdout;
}

const shown = (value) => String(Number(value.toPrecision(3)));

export function createBench() {
  const missed = [];
  return {
    missed,
    /** Prints a figure, and whether it meets `atMost` or `atLeast`. `detail` gives the two sides of a ratio. */
    report(name, value, unit, { atMost, atLeast, detail = "" } = {}) {
      const target = atMost !== undefined ? `≤ ${atMost}` : atLeast !== undefined ? `≥ ${atLeast}` : "";
      const isMet = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
      if (!isMet) missed.push(name);
      const verdict = target && `target ${target}: ${isMet ? "met" : "MISSED"}`;
      console.log(
        `  ${name.padEnd(68)} ${`${shown(value)} ${unit}`.padStart(12)}  ${verdict.padEnd(22)} ${detail}`.trimEnd(),
      );
    },
  };
}
