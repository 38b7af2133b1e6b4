// Against commands that hide what Slurm's do from a user who is not root: hidden partitions, and other clusters.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { createSlurmQueue } from "../../compute-node/src/launchers/slurm-queue.ts";

const folder = mkdtempSync(join(tmpdir(), "fermiac-slurm-"));
const CLUSTER = `cluster=$(echo "$*" | sed -n 's/.*--clusters=\\([^ ]*\\).*/\\1/p'); cd ${folder}; jobs=jobs-\${cluster:-home}`;
const COMMANDS = {
  sbatch: `all=\${SBATCH_CLUSTERS:-\${SLURM_CLUSTERS:-home}}; echo "\${1#*=} RUNNING" > ${folder}/jobs-\${all##*,}`,
  squeue: `${CLUSTER}; echo "CLUSTER: $cluster"; case " $* " in *" --all "*) cat $jobs || true;; esac`,
  scancel: `${CLUSTER}; case $cluster in *,*) exit 1;; esac; sed -i s/RUNNING/CANCELLED/ $jobs || true`,
};
for (const [name, script] of Object.entries(COMMANDS))
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  ["", "", "home"],
  ["", "far", "far"],
  ["near,farther", "far", "farther"],
])("a job in a hidden partition is followed and cancelled (%s, %s)", async (ofSbatch, ofSlurm, cluster) => {
  vi.stubEnv("SBATCH_CLUSTERS", ofSbatch || undefined);
  vi.stubEnv("SLURM_CLUSTERS", ofSlurm || undefined);
  const queue = createSlurmQueue({ partition: "hidden" });
  await queue.submit(`on-${cluster}`, folder, ["true"]);
  expect(await queue.stateOf(`on-${cluster}`)).toBe("RUNNING");
  await queue.cancel(`on-${cluster}`);
  expect(readFileSync(join(folder, `jobs-${cluster}`), "utf8")).toContain("CANCELLED");
});
