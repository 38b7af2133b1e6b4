import type { RunJob } from "../engines/types.ts";

/** Reports chains as a job's progress. Give the result a chain and its iteration, both from 1, or "done". */
export function trackChains(job: RunJob, count: number, warmup: number, total: number) {
  const chains = Array.from({ length: count }, (_, i) => ({ chain: i + 1, iteration: 0, total, phase: "waiting" }));
  job.progress({ stage: "sampling", fraction: 0 });
  return (chain: number, reached: number | "done"): void => {
    const iteration = reached === "done" ? total : Math.min(reached, total);
    const phase = reached === "done" ? reached : iteration > warmup ? "sampling" : "warmup";
    chains[chain - 1] = { chain, iteration, total, phase };
    job.progress({
      stage: "sampling",
      fraction: chains.reduce((sum, each) => sum + each.iteration, 0) / (count * total),
      message: chains.map((each) => `chain ${each.chain}: ${each.iteration}/${total} (${each.phase})`).join(", "),
      chains: [...chains],
    });
  };
}
