import { makeRows, toCsv } from "../stan/fixtures.ts";
import { startProduct } from "../support/product.ts";
import { succeeded } from "../workflow/models.ts";
import { race } from "./harness.ts";

const FORMULA = "species * sex + scale(length) + bs(age, df=5)";
const stan_code = "data { int N, K; matrix[N, K] X; vector[N] y; }";

export default async function benchFormulas(bench) {
  const product = await startProduct();
  try {
    for (const rows of [1000, 10_000, 100_000]) {
      const table = makeRows(rows, 1, ({ normal, uniform, flip }, at) => ({
        ...{ species: ["gull", "tern", "auk"][at % 3], sex: flip(0.5) ? "f" : "m" },
        ...{ length: normal(), age: uniform(), y: normal() },
      }));
      const body = new FormData();
      body.append("train", new Blob([toCsv(table)]), "train.csv");
      const { dataset } = succeeded(
        await (await product.fetch(`/dataset/rows_${rows}`, { method: "POST", body })).json(),
      );
      const check = (X) => async () =>
        succeeded(await product.call("check_model", { stan_code, dataset, columns: { X } }));
      const { formula, plain } = await race(
        { formula: check({ formula: FORMULA }), plain: check(["length", "age"]) },
        { rounds: 9, warmUp: 1 },
      );
      bench.report(`A formula of 12 columns on ${rows.toLocaleString("en")} rows adds`, formula - plain, "ms", {
        atMost: rows === 10_000 ? 100 : undefined,
        detail: `check_model: ${Math.round(formula)} ms against ${Math.round(plain)} ms with plain columns`,
      });
    }
  } finally {
    await product.stop();
  }
}
