import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, startProduct, temporaryFolder } from "../support/product.ts";

/** Seeded draws, so that every dataset is the same in each run. */
export function createRandom(seed) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  for (let warm = 0; warm < 5; warm++) uniform();
  const normal = (mean = 0, sd = 1) =>
    mean + sd * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  function poisson(rate) {
    let count = 0;
    for (let product = uniform(); product > Math.exp(-rate); product *= uniform()) count++;
    return count;
  }
  return { uniform, normal, poisson, flip: (chance) => Number(uniform() < chance) };
}

export function makeRows(count, seed, row) {
  const random = createRandom(seed);
  const rows = [];
  for (let index = 0; index < count; index++) rows.push(row(random, index, rows.at(-1)));
  const round = ([name, value]) => [name, typeof value === "number" ? Number(value.toFixed(6)) : value];
  return rows.map((each) => Object.fromEntries(Object.entries(each).map(round)));
}

export const toCsv = (rows) => `${[Object.keys(rows[0]), ...rows.map(Object.values)].join("\n")}\n`;

/** Writes `benchmarks/NAME` into a datasets folder, and returns the dataset's name. */
export function stage(datasetsDir, name, { train, test, shadow, notes = "" }) {
  const folder = join(datasetsDir, "benchmarks", name);
  mkdirSync(join(folder, "protected"), { recursive: true });
  writeFileSync(join(folder, "protected/test.csv"), toCsv(test));
  if (shadow) writeFileSync(join(folder, "protected/shadow.csv"), toCsv(shadow));
  writeFileSync(join(folder, "dataset.md"), notes);
  writeFileSync(join(folder, "train.csv"), toCsv(train));
  return `benchmarks/${name}`;
}

/** The product, with each of `datasets` staged as `benchmarks/NAME`. */
export async function startWith(datasets) {
  const datasetsDir = temporaryFolder();
  for (const [name, rows] of Object.entries(datasets)) stage(datasetsDir, name, rows);
  const product = await startProduct({ args: ["--datasets-dir", datasetsDir] });
  // A node that is slow to read them connects first.
  for (const name of Object.keys(datasets))
    await eventually(async () => (await product.call("list_datasets")).datasets.includes(`benchmarks/${name}`));
  const stop = () => product.stop().then(() => rmSync(datasetsDir, { recursive: true }));
  return { ...product, datasetsDir, stop };
}

export const split = (rows, training) => ({ train: rows.slice(0, training), test: rows.slice(training) });

export function lineRow({ normal }) {
  const x = normal();
  return { x, y: normal(1 + 2 * x, 0.5) };
}

export const eachRow = (statement) => `vector[N_test] log_lik; for (i in 1:N_test) { ${statement} }`;
export const entry = (value) => eachRow(`log_lik[i] = ${value};`);
export const NORMAL = "normal_lpdf(y_test[i] | a + b * x_test[i], s)";

/** A regression of y on x, with any part replaced. */
export function program({
  functions = "",
  y = (size) => `vector[${size}]`,
  data = "",
  transformedData = "",
  parameters = "",
  transformedParameters = "",
  model = "y_train ~ normal(a + b * x_train, s);",
  generated = entry(NORMAL),
} = {}) {
  return `functions { ${functions} }
data { int N_train; int N_test; vector[N_train] x_train; vector[N_test] x_test;
  ${y("N_train")} y_train; ${y("N_test")} y_test; ${data} }
transformed data { ${transformedData} }
parameters { real a; real b; real<lower=0> s; ${parameters} }
transformed parameters { ${transformedParameters} }
model { a ~ normal(0, 5); b ~ normal(0, 5); s ~ lognormal(0, 1);
  ${model} }
generated quantities { ${generated} }`;
}

export const QUICK = { chains: 2, iter_warmup: 150, iter_sampling: 100 };
