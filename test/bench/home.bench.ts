import { DATASET, newFit } from "../faults/fits.ts";
import { copyRun } from "../home/many-runs.ts";
import { signIn } from "../home/session.ts";
import { startProduct } from "../support/product.ts";
import { median, quantile, time } from "./harness.ts";

const RUNS = 10_000;
const USERS = 30;
const ROUNDS = 15;

export default async (bench) => {
  let product = await startProduct();
  try {
    const notes = "the original";
    const { run_id } = await product.call("fit_and_evaluate", { ...newFit(), notes });
    await product.call("upload_file", { path: "notes.txt", text: "words" });
    for (let number = 0; number < USERS; number++) {
      const user = await product.addUser(`user${number}`);
      await user.call("upload_dataset", { name: "table", csv: "y\n1\n2\n" });
    }
    // Measures the run, as the Hub does by itself once it is idle.
    await product.cli(["usage"]);
    product = await product.restart(() => copyRun(product.stateDir, { run_id, notes, iter: 1 }, RUNS - 1));
    const [user, operator] = await Promise.all([product.key, product.adminKey].map((key) => signIn(product.url, key)));

    const pages = [
      ["Overview", user, "/"],
      ["Overview: a search that finds nothing", user, "/?q=absent"],
      ["Runs", user, "/home/runs"],
      ["Runs: the last page", user, "/home/runs?from=40"],
      ["Runs: a search for one", user, "/home/runs?q=original"],
      ["A run", user, `/home/runs/${run_id}`],
      ["A history", user, `/home/history/${DATASET}`],
      ["A dataset", user, `/home/datasets/${DATASET}`],
      ["Datasets", user, "/home/datasets"],
      ["A workspace", user, "/home/workspaces/default"],
      ["Jobs", user, "/home/jobs"],
      ["Apps", user, "/home/apps"],
      [`The operator's page, with ${USERS} users who are active`, operator, "/"],
      ["The operator's page of that user", operator, "/operator/users/owner"],
    ];
    for (const [name, browser, path] of pages) {
      const open = async () => {
        const { status } = await browser.get(path);
        if (status !== 200) throw new Error(`${path} answered ${status}.`);
      };
      const first = await time(open);
      const times = [];
      for (let round = 0; round < ROUNDS; round++) times.push(await time(open));
      const detail = `first ${first.toFixed(0)} ms, slowest after it ${quantile(times, 1).toFixed(0)} ms`;
      bench.report(`${RUNS.toLocaleString("en")} runs. ${name}`, median(times), "ms", { atMost: 100, detail });
    }
  } finally {
    await product.stop();
  }
};
