import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { NodeSettings } from "../settings.ts";
import { isWithin } from "./mounts.ts";

const chosen = new WeakMap<NodeSettings, string>();

const versionOf = (program: string): string =>
  spawnSync(program, ["--version"], { encoding: "utf8" }).stdout?.match(/^bubblewrap ([\d.]+)/)?.[1] ?? "0";

function choose({ environment, mounts, slurm }: NodeSettings): string {
  const own = join(environment, "bin/bwrap");
  // Only the environment is sure to be on every machine of a cluster.
  if (slurm) return own;
  const usersCanReplace = (path: string) => mounts.some((mount) => isWithin(realpathSync(path), mount));
  const system = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(join(folder, "bwrap")) && !usersCanReplace(folder))
    .map((folder) => realpathSync(join(folder, "bwrap")))
    .find((program) => program !== own && !usersCanReplace(program));
  return system && versionOf(system).localeCompare(versionOf(own), "en", { numeric: true }) > 0 ? system : own;
}

/** The system's bubblewrap if it is newer than the environment's, since distributions ship security fixes sooner. */
export function bubblewrapProgram(settings: NodeSettings): string {
  const program = chosen.get(settings) ?? choose(settings);
  chosen.set(settings, program);
  return program;
}
