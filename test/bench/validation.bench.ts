// Cross-validation of a new model, from the MCP call to the score.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { entry, lineRow, makeRows, program, split, startWith } from "../stan/fixtures.ts";
import { geometricMean, memoryOf, race, runStockPython, time } from "./harness.ts";
import { GROUPS, groupedRow, HIERARCHICAL, SUMMED } from "./scoring.bench.ts";

const LOGISTIC = program({
  y: (size) => `array[${size}] int`,
  model: "y_train ~ bernoulli_logit(a + b * x_train);",
  generated: entry("bernoulli_logit_lpmf(y_test[i] | a + b * x_test[i])"),
});
function flipRow({ normal, flip }) {
  const x = normal();
  return { x, y: flip(1 / (1 + Math.exp(-x))) };
}
const MODELS = {
  regression: { code: program(), rows: makeRows(1020, 5, lineRow) },
  logistic: { code: LOGISTIC, rows: makeRows(1020, 5, flipRow) },
  hierarchical: { code: HIERARCHICAL, rows: makeRows(1020, 5, groupedRow) },
};

const CMDSTANPY = `
import json, logging, time, cmdstanpy, numpy as np
from scipy.special import logsumexp
logging.disable()
rows = json.load(open("rows.json"))
started = time.perf_counter()
model = cmdstanpy.CmdStanModel(stan_file="model.stan")
total = 0
for fold in range(10):
    data = {"J": ${GROUPS}}
    for part in ("train", "test"):
        own = [row for at, row in enumerate(rows) if (at % 10 == fold) == (part == "test")]
        data |= {f"N_{part}": len(own)} | {f"{name}_{part}": [row[name] for row in own] for name in own[0]}
    log_lik = model.sample(data, seed=fold, show_progress=False).stan_variable("log_lik")
    total += (logsumexp(log_lik, axis=0) - np.log(len(log_lik))).sum()
print(1000 * (time.perf_counter() - started), -total / len(rows))`;

export default async function (bench) {
  const tables = Object.entries(MODELS).map(([name, { rows }]) => [name, split(rows, 1000)]);
  const long = (rows) => split(makeRows(rows + 20, 5, lineRow), rows);
  const product = await startWith({ ...Object.fromEntries(tables), long: long(25_000), longer: long(100_000) });
  let variant = 0;
  async function call(tool, code, name, more = {}) {
    const stan_code = code.replace("0, 5", `0, ${5 + ++variant / 100}`);
    const result = await product.call(tool, { stan_code, dataset: `benchmarks/${name}`, ...more });
    if (result.status !== "ok" || result.ranking_note) throw new Error(result.message ?? result.ranking_note);
    return result;
  }
  const tenFolds = (code, name) => call("fit_and_evaluate", code, name, { validation: { folds: 10 } });

  try {
    const times = {};
    for (const [name, { code }] of Object.entries(MODELS)) {
      const contenders = { one: () => call("sample", code, name), ten: () => tenFolds(code, name) };
      const { one, ten } = await race(contenders, { rounds: 3, warmUp: 1 });
      times[name] = { one, ten };
      const detail = `${Math.round(ten)} ms against ${Math.round(one)} ms`;
      bench.report(`ten folds of 1,000 rows against one fit: ${name}`, ten / one, "x", { detail });
    }
    const ratios = Object.values(times).map(({ one, ten }) => ten / one);
    bench.report("ten folds against one fit: geometric mean", geometricMean(ratios), "x", { atMost: 4 });

    writeFileSync(join(product.stateDir, "model.stan"), HIERARCHICAL);
    writeFileSync(join(product.stateDir, "rows.json"), JSON.stringify(MODELS.hierarchical.rows.slice(0, 1000)));
    const [stock] = (await runStockPython(CMDSTANPY, product.stateDir)).split(" ").map(Number);
    const { ten } = times.hierarchical;
    const detail = `${Math.round(ten)} ms against ${Math.round(stock)} ms`;
    bench.report("hierarchical, against CmdStanPy building once and refitting", stock / ten, "x", {
      atLeast: 10,
      detail,
    });

    const sizes = [];
    for (const name of ["long", "longer"])
      sizes.push({ ms: await time(() => tenFolds(SUMMED, name)), mb: memoryOf(product.daemonPid(), "VmHWM") });
    for (const [what, unit] of [
      ["time", "ms"],
      ["the daemon's peak memory", "mb"],
    ]) {
      const [less, more] = sizes.map((size) => size[unit]);
      const detail = `${Math.round(less)} and ${Math.round(more)} ${unit === "mb" ? "MB" : unit}`;
      bench.report(`100,000 rows against 25,000: ${what}`, more / less, "x", { atMost: 5, detail });
    }
  } finally {
    await product.stop();
  }
}
