// From the MCP call to the score of a new program, beside stock CmdStanPy and bare stanli.
// STAN_MODELS=hinge,glm runs only those programs, and STAN_MODELS=later only that set.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { prepareToolchain } from "../../compute-node/src/stan/engines/toolchain/toolchain.ts";
import { startWith } from "../stan/fixtures.ts";
import { settingsIn } from "../support/node-settings.ts";
import { temporaryFolder } from "../support/product.ts";
import { geometricMean, median, time } from "./harness.ts";
import { PROGRAMS } from "./stan-programs.ts";
import { chosenFrom, makeDataset, peer, score, seconds, warmUp, writeForPeer } from "./stan-support.ts";

const IN_A_ROW = 10;
/** Long enough for the node to start on its engine checks. */
const LULL_MS = 5000;

function reportSet(bench, name, results) {
  if (results.length === 0) return;
  const unbuilt = results.filter(({ run }) => run.engine === "stanli").length;
  const detail = `${unbuilt} of ${results.length}`;
  bench.report(`${name}: scored with no build`, (100 * unbuilt) / results.length, "%", { atLeast: 95, detail });
  const gain = geometricMean(results.map(({ run, stock }) => stock.seconds / run.seconds));
  bench.report(`${name}: against stock CmdStanPy, geometric mean`, gain, "x", { atLeast: 30 });
}

export default async function (bench) {
  const chosen = chosenFrom(PROGRAMS);
  const folder = temporaryFolder();
  const datasets = Object.fromEntries(chosen.map((each) => [each.name, makeDataset(each, each.rows)]));
  await prepareToolchain(await settingsIn(folder));
  // The peers go first, so that no engine check competes with them.
  const files = chosen.flatMap((each) => writeForPeer(folder, each, datasets[each.name]));
  const [stocks, bares] = [await peer("stock", ...files), await peer("bare", ...files)];
  let product = await startWith(datasets);
  const scoreAll = (programs) => Array.fromAsync(programs, ({ code, name }) => score(product, code, name));
  const totalOf = (runs) => runs.reduce((sum, run) => sum + run.seconds, 0);

  try {
    await warmUp(product);
    const results = (await scoreAll(chosen)).map((run, i) => ({ ...chosen[i], run, stock: stocks[i], bare: bares[i] }));
    for (const { name, rows, run, stock, bare } of results) {
      if (Math.abs(run.nlpd - stock.nlpd) > 0.02) throw new Error(`${name}: ${run.nlpd}, but stock has ${stock.nlpd}`);
      const sides = `stock ${seconds(stock.seconds)}, bare ${bare ? seconds(bare.seconds) : "fails"}`;
      const detail = `${run.engine} ${seconds(run.seconds)}, ${sides}`;
      bench.report(`${name}, ${rows} rows`, stock.seconds / run.seconds, "x", { detail });
    }
    reportSet(bench, "All programs", results);
    reportSet(
      bench,
      "Those written after tuning",
      results.filter(({ set }) => set === "later"),
    );
    const extra = results.flatMap(({ run, bare }) => (bare ? run.seconds - bare.seconds : []));
    bench.report("Beyond bare stanli: median", median(extra), "s", { atMost: 0.25 });
    const broken = await time(() => product.call("check_model", { stan_code: "model { a ~ normal(0, 1); }" }));
    bench.report("A Stan error", broken, "ms", { atMost: 500 });

    // A comment makes each program new to every cache that stanli's path has.
    const again = chosen.slice(0, IN_A_ROW).map((each) => ({ ...each, code: `${each.code}// Again.` }));
    await sleep(LULL_MS);
    const checking = totalOf(await scoreAll(again));
    await product.stop();
    process.env.FERMIAC_CHECK_DELAY_MS = "3600000";
    product = await startWith(datasets).finally(() => delete process.env.FERMIAC_CHECK_DELAY_MS);
    await warmUp(product);
    await scoreAll(chosen.slice(0, IN_A_ROW));
    const idle = totalOf(await scoreAll(again));
    const detail = `${seconds(checking)} and ${seconds(idle)}`;
    bench.report(`${again.length} new models in a row, with checks behind them and without`, checking / idle, "x", {
      atMost: 1.05,
      detail,
    });
  } finally {
    await product.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
