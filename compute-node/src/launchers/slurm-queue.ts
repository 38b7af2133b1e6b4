// Slurm's commands. Jobs go by name, so none is lost between its submission and a note of its id.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { SlurmSettings } from "../settings.ts";

const COMMAND_TIME_LIMIT_MS = 60_000;
const STATES_FRESH_MS = 3000;
/** A job inherits the environment of sbatch, which must not hold the node's key. */
const PASSED_VARIABLES = /^(PATH|HOME|USER|LD_LIBRARY_PATH|SLURM_CONF(_SERVER)?|SLURM_CLUSTERS|SBATCH_\w+)$/;
const ENDED = /^(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT|UNKNOWN)$/;

export const hasEnded = (state: string): boolean => ENDED.test(state);

async function slurm(command: string, args: string[]): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name)));
  try {
    return (await promisify(execFile)(command, args, { env, timeout: COMMAND_TIME_LIMIT_MS, maxBuffer: 2 ** 26 }))
      .stdout;
  } catch (error) {
    const { stderr, code } = error as { stderr?: string; code?: string };
    const cause = stderr?.trim() || (code === "ENOENT" ? "it is not on the node's PATH" : "it did not answer");
    throw new FermiacError(
      "slurm_failed",
      `${command} failed: ${cause}`,
      "Ask the operator to check the node's Slurm options.",
    );
  }
}

/** The options that send squeue and scancel to each cluster where sbatch may put a job. They ignore SBATCH_CLUSTERS. */
function clusterOptions(): string[][] {
  const clusters = process.env.SBATCH_CLUSTERS || process.env.SLURM_CLUSTERS;
  if (clusters === "all") {
    const hint = "Name the clusters in SBATCH_CLUSTERS, with commas between them.";
    throw new FermiacError("slurm_failed", 'Slurm cannot cancel a job on the cluster "all".', hint);
  }
  return clusters?.split(",").map((cluster) => [`--clusters=${cluster}`]) ?? [[]];
}

export function createSlurmQueue(settings: SlurmSettings) {
  const clusters = clusterOptions();
  const onEachCluster = (command: string, args: string[]) =>
    Promise.all(clusters.map((cluster) => slurm(command, [...cluster, ...args])));
  const options = Object.entries(settings).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  let latest: { askedAt: number; states: Promise<Map<string, string>> } | undefined;

  async function list(): Promise<Map<string, string>> {
    // Without --all, a job in a hidden partition is left out.
    const filters = ["--me", "--all", "--states=all"];
    const listings = await onEachCluster("squeue", [...filters, "--noheader", "--sort=i", "--format=%j %T"]);
    const jobs = listings.flatMap((lines) => lines.split("\n")).map((line) => line.split(" ") as [string, string]);
    // A step that was submitted again has ended jobs of the same name, perhaps on another cluster.
    return new Map([...jobs, ...jobs.filter(([, state]) => !hasEnded(state))]);
  }

  return {
    /** One squeue serves every job for a few seconds. The answer is from no earlier than `since`. */
    async stateOf(name: string, since = 0): Promise<string> {
      const now = performance.now();
      if (!latest || latest.askedAt < since || now - latest.askedAt > STATES_FRESH_MS)
        latest = { askedAt: now, states: list() };
      return (await latest.states).get(name) ?? "UNKNOWN";
    },

    submit: (name: string, folder: string, command: string[]) =>
      slurm("sbatch", [
        `--job-name=${name}`,
        `--chdir=${folder}`,
        "--output=slurm.log",
        "--ntasks=1",
        ...options,
        ...command,
      ]),

    cancel: (name: string) => onEachCluster("scancel", ["--me", `--name=${name}`]),
  };
}
