// What the Stan benchmarks share: their data, their peers, and a timed score.
import { execFile } from "node:child_process";
import { globSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { makeRows, split } from "../stan/fixtures.ts";
import { environmentPrefix } from "../support/product.ts";
import { time } from "./harness.ts";

const GROUPS = 12;
const TEST_ROWS = 100;
/** An assistant takes longer than this to write its next model. */
const THINKING_MS = 700;

export const seconds = (value) => `${value.toFixed(2)} s`;

/** STAN_MODELS=hinge,later keeps only the models with those names, or in those sets. */
export const chosenFrom = (models) =>
  models.filter(
    ({ name, set }) => process.env.STAN_MODELS?.split(",").some((each) => [name, set].includes(each)) ?? true,
  );

export function makeDataset({ y }, rows) {
  const all = makeRows(rows + TEST_ROWS, rows, (random, index, before) => {
    const features = { x: random.normal(), z: random.normal(), group: 1 + (index % GROUPS) };
    return { ...features, y: y(random, features, before) };
  });
  return split(all, rows);
}

/** The program and its data as files, for a peer. */
export function writeForPeer(folder, { name, code }, dataset) {
  const variables = Object.entries(dataset).flatMap(([set, rows]) => [
    [`N_${set}`, rows.length],
    ...Object.keys(rows[0]).map((column) => [`${column}_${set}`, rows.map((row) => row[column])]),
  ]);
  const paths = [join(folder, `${name}.stan`), join(folder, `${name}${dataset.train.length}.json`)];
  writeFileSync(paths[0], code);
  writeFileSync(paths[1], JSON.stringify({ J: GROUPS, ...Object.fromEntries(variables) }));
  return paths;
}

/** Runs stan_peers.py in the environment as conda would activate it. */
export async function peer(...args) {
  const bin = join(environmentPrefix, "bin");
  const [CXX] = globSync(join(bin, "*-conda-*-g++"));
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}`, CMDSTAN: join(bin, "cmdstan"), CXX };
  const script = join(import.meta.dirname, "stan_peers.py");
  return JSON.parse((await promisify(execFile)(join(bin, "python"), [script, ...args], { env })).stdout);
}

/** The first call of a user starts the statistics worker, which is not what is measured here. */
export const warmUp = (product) =>
  product.call("sample", { stan_code: "parameters { real a; } model { a ~ std_normal(); }" });

/** A run, with the seconds from the MCP call to its score. */
export async function score(product, code, dataset, config = {}) {
  await sleep(THINKING_MS);
  let run = null;
  const ms = await time(async () => {
    run = await product.call("fit_and_evaluate", { stan_code: code, dataset: `benchmarks/${dataset}`, config });
  });
  if (run.status !== "ok") throw new Error(`${dataset}: ${run.message}`);
  return { ...run, seconds: ms / 1000 };
}
