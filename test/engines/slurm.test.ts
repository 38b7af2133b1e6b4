import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { lineRow, makeRows, program, toCsv } from "../stan/fixtures.ts";
import { commandOf, eventually, startProduct } from "../support/product.ts";
import { hasSlurm, startSlurm } from "./slurm-cluster.ts";

const CODE = `data { int work; } parameters { real mu; }
model { mu ~ normal(3, 1); for (i in 1:work) target += 1e-9 * sin(mu * i); }`;
const ENDLESS = {
  stan_code: CODE,
  data: { work: 20_000 },
  config: { chains: 2, iter_warmup: 100_000, iter_sampling: 100_000 },
};

describe.skipIf(!hasSlurm && !process.env.CI)("Slurm (needs slurmctld, slurmd, slurm-client and munge)", () => {
  let [slurm, product] = [];
  const steps = () => readdirSync(join(product.stateDir, "node/slurm"));
  const running = async () => (await slurm.jobs()).filter(({ state }) => state === "RUNNING");
  const samplers = () =>
    readdirSync("/proc").filter((pid) => commandOf(pid).includes(join(product.stateDir, "node/slurm")));
  const newestJob = async () => (await product.call("list_jobs")).jobs[0].job_id;

  beforeAll(async () => {
    slurm = await startSlurm();
    const options = ["--slurm-partition", "fits", "--slurm-account", "lab", "--slurm-time", "10"];
    product = await startProduct({ args: ["--launcher", "slurm", ...options], env: slurm.env });
  });
  afterAll(async () => {
    await product?.stop();
    await slurm?.stop();
  });

  test("the build and each chain are sandboxed jobs with the operator's options", async () => {
    const config = { engine: "cmdstan", chains: 3 };
    const run = await product.call("sample", { stan_code: CODE, data: { work: 0 }, config });
    expect(run).toMatchObject({ status: "ok", engine: "cmdstan", compile_cached: false });
    expect(run.param_summary.mu.mean).toBeCloseTo(3, 0);
    expect(await slurm.jobs()).toMatchObject(Array(4).fill({ partition: "fits", account: "lab", time: "10:00" }));
    await eventually(() => steps().length === 0);
  });

  test("the chains of each fold are jobs too", async () => {
    const before = (await slurm.jobs()).length;
    const { dataset } = await product.call("upload_dataset", { name: "line", csv: toCsv(makeRows(40, 3, lineRow)) });
    const [validation, config] = [{ folds: 2 }, { chains: 1, sampler: "stan", seed: 1 }];
    const run = await product.call("fit_and_evaluate", { stan_code: program(), dataset, validation, config });
    expect(run.validation.folds).toMatchObject([{ n_test: 20 }, { n_test: 20 }]);
    // The true model's is 0.73.
    expect(run.nlpd).toBeCloseTo(0.73, 0);
    expect(await slurm.jobs()).toHaveLength(before + 3);
  });

  test("a cancel leaves no job and no process", async () => {
    const call = product.call("sample", ENDLESS);
    await eventually(
      async () => (await running()).length === 2 && samplers().some((pid) => /^\S+bwrap /.test(commandOf(pid))),
    );
    await product.call("cancel_job", { job_id: await newestJob() });
    expect((await call).code).toBe("cancelled");
    await eventually(async () => (await running()).length + samplers().length + steps().length === 0);
  });

  test("a chain that Slurm ends fails the run with the state, and takes the others with it", async () => {
    const call = product.call("sample", ENDLESS);
    const [first] = await eventually(async () => (await running()).length === 2 && running());
    await slurm.run("scancel", first.id);
    expect(await call).toMatchObject({ code: "slurm_failed", message: expect.stringContaining("CANCELLED") });
    await eventually(async () => (await running()).length === 0);
  });

  test("after a restart, the run picks its chains up and submits none again", async () => {
    const before = (await slurm.jobs()).length;
    await slurm.run("scontrol", "update", "PartitionName=fits", "State=DOWN");
    product.call("sample", { stan_code: CODE, data: { work: 1 }, config: { chains: 2 } }).catch(() => {});
    await eventually(async () => (await slurm.jobs()).length === before + 2);
    const job_id = await newestJob();
    product = await product.restart();
    process.kill(product.daemonPid(), "SIGKILL");
    await slurm.run("scontrol", "update", "PartitionName=fits", "State=UP");
    product = await product.restart();
    expect(await product.call("wait_job", { job_id })).toMatchObject({ status: "ok", engine: "stanli" });
    expect(await slurm.jobs()).toHaveLength(before + 2);
  });
});
