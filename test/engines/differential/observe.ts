import { hash, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readVersions } from "../../../compute-node/src/stan/engines/engine-tools.ts";
import { createProbe } from "../../../compute-node/src/stan/engines/probe.ts";
import { startProbeProcess } from "../../../compute-node/src/stan/engines/probe-process.ts";
import { DEFAULT_STAN_CONFIG } from "../../../src/protocol/stan-config.ts";
import { DATA, DATA_BLOCK, MODELS } from "./models.ts";
import { SWEEPS } from "./sweeps.ts";

export const REFERENCE_FILE = join(import.meta.dirname, "reference.jsonl");
const POINTS = 4;
const GRADIENT_TOLERANCE = 1e-5;

export const CORPUS = Object.entries({ ...MODELS, ...SWEEPS }).map(([name, entry]) => {
  const { functions = "", code, tolerance = 1e-9 } = typeof entry === "string" ? { code: entry } : entry;
  return { name, tolerance, code: `functions { ${functions} }\n${DATA_BLOCK}\n${code}` };
});

/** CmdStan's observations by the program's name. */
export const readReference = () =>
  Object.fromEntries(
    readFileSync(REFERENCE_FILE, "utf8")
      .match(/.+/g)
      .map((line) => JSON.parse(line)),
  );

export const keyOf = async ({ node }, code) =>
  hash("sha256", JSON.stringify([(await readVersions(node)).cmdstan, DATA, code])).slice(0, 16);

/** A probe on one engine, with no routing and no fallback. */
export async function openProbe(stan, engine, code, data) {
  const { node } = stan;
  const { signal } = new AbortController();
  const job = { id: "differential", user: "owner", signal };
  const program = await stan.engines.check(job.user, code);
  const { toolchain, quick, reference } = stan.tools;
  await toolchain.host.ready();
  const loaded = await (engine === quick.name ? quick : reference).load(program, job, signal);
  const host = { ...loaded, engine, signal };
  const dataFile = join(stan.folder, `${randomUUID()}.json`);
  writeFileSync(dataFile, JSON.stringify(data));
  const run = { node, job, program, config: DEFAULT_STAN_CONFIG };
  const process = await startProbeProcess(run, host, { dataFile });
  return { ...createProbe(run, false, (work) => work(process)), [Symbol.asyncDispose]: process[Symbol.asyncDispose] };
}

/**
 * One engine's answers at a few points. Each is "error" or a list of numbers.
 * If stanli declines the program, `declined` says why.
 */
export async function observe(stan, engine, code) {
  await using probe = await openProbe(stan, engine, code, DATA);
  try {
    const { unconstrained: size, columns } = await probe.layout();
    const at = async (outputs, i) => {
      const point = Array.from({ length: size }, (_, j) => 1.5 * Math.sin(1 + 1.7 * i + 2.3 * j + i * j));
      const [{ values, error }] = await probe.evaluate({ points: { unconstrained: [point] }, outputs }, [{}]);
      return error
        ? "error"
        : Array.from(values, (value) => (Number.isFinite(value) ? Number(value.toPrecision(12)) : String(value)));
    };
    const everywhere = (outputs) => Array.fromAsync({ length: POINTS }, (_, i) => at(outputs, i));
    return {
      columns: Object.values(columns).flat().join(),
      density: await everywhere(["lp__", "gradient__"]),
      outputs: await everywhere(Object.keys(columns)),
    };
  } catch (error) {
    if (error.code !== "sampling_failed") throw error;
    return { declined: error.message };
  }
}

/**
 * Where two observations differ. What cannot change a posterior is let pass: a constant in the log density, the last
 * digits of a gradient (Stan approximates some), and a rejection where the other engine has a density of zero.
 */
export function differences(seen, reference, tolerance) {
  if (reference.declined) return ["CmdStan refuses the program"];
  const found = seen.columns === reference.columns ? [] : [`columns: ${seen.columns}`];
  const isImpossible = (row) => row === "error" || row[0] === "-Infinity";
  const offsets = seen.density.map((row, point) => row[0] - reference.density[point][0]);
  const offset = offsets.find(Number.isFinite);
  // The outputs of a program that cannot be fitted are never seen.
  for (const part of reference.density.every(isImpossible) ? ["density"] : ["density", "outputs"]) {
    for (const [point, row] of seen[part].entries()) {
      const wanted = reference[part][point];
      if (part === "density" && isImpossible(row) && isImpossible(wanted)) continue;
      if (row === "error" || wanted === "error") {
        if (row !== wanted) found.push(`${part} at point ${point}: only ${row === "error" ? "it" : "CmdStan"} throws`);
        continue;
      }
      for (const [i, value] of row.entries()) {
        const [shift, slack] =
          part === "outputs" ? [0, tolerance] : i === 0 ? [offset, tolerance] : [0, GRADIENT_TOLERANCE];
        if (value === wanted[i] || Math.abs(value - shift - wanted[i]) <= slack * (1 + Math.abs(wanted[i]))) continue;
        found.push(`${part} ${i} at point ${point}: ${value}, not ${wanted[i]}`);
      }
    }
  }
  return found;
}
