// Flags that several commands share.
import { type Command, InvalidArgumentError, Option } from "commander";
import { NAME_RULE } from "../src/protocol/limits.ts";
import { parseSize } from "../src/protocol/sizes.ts";
import { defaultStateFolder } from "./bootstrap/paths.js";

export const DEFAULT_PORT = 8765;
export const DEFAULT_UPLOAD_PORT = 8766;

export interface ClientOptions {
  url?: string;
  token?: string;
  stateDir: string;
}

export interface NodeOptions {
  stateDir: string;
  datasetsDir?: string;
  resultsDir?: string;
  mount?: string[];
  allowNetwork?: boolean;
  sandbox?: boolean;
  /** False for `--no-python`, or the operator's own interpreter. */
  python?: boolean | string;
  installs?: boolean;
  gpu?: boolean;
  stan?: boolean;
  maxTools?: number;
  launcher?: "local" | "slurm";
  slurmPartition?: string;
  slurmAccount?: string;
  slurmTime?: string;
  maxMemory?: number;
  maxProcesses?: number;
  maxDisk?: number;
  maxRuntime?: number;
  maxCache?: number;
  idleTimeout?: number;
}

export const wholeNumber =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : " up"}.`,
    );
  };

export const portNumber = wholeNumber(0, 65535);

export function size(text: string): number {
  const bytes = parseSize(text);
  if (!bytes) throw new InvalidArgumentError("Give a size such as 500MB or 8GB.");
  return bytes;
}

function origin(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text).origin;
  throw new InvalidArgumentError("Give a URL that starts with http:// or https://.");
}

export function plainName(text: string): string {
  if (NAME_RULE.pattern.test(text)) return text;
  throw new InvalidArgumentError(`Use ${NAME_RULE.advice}.`);
}

export const workspaceOption = () => new Option("--workspace <name>", "(default: default)").argParser(plainName);

export const stateDirOption = () =>
  new Option("--state-dir <dir>", "where keys, data and runs are kept").default(defaultStateFolder);

export const urlOption = (description: string) =>
  new Option("--url <url>", description).env("FERMIAC_URL").argParser(origin);

export const tokenFromEnvironment = (): string | undefined =>
  process.env.FERMIAC_TOKEN || process.env.STAN_MCP_TOKEN || undefined;

export function addClientOptions(command: Command): Command {
  return command
    .addOption(urlOption("the server (default: the local one, started if need be)"))
    .option("--token <key>", "your key (default: FERMIAC_TOKEN, or the local owner's)")
    .addOption(stateDirOption());
}

export function addNodeOptions(command: Command): Command {
  return command
    .argument("[libraries...]", "Python libraries or scripts to serve as tools")
    .addOption(stateDirOption())
    .option("--datasets-dir <dir>", "staged datasets, with their held-out rows")
    .option("--results-dir <dir>", "run folders (default: results in the state folder)")
    .option("--mount <dir>", "a folder that Python may read and write; repeatable", (dir, dirs: string[] = []) => [
      ...dirs,
      dir,
    ])
    .option("--allow-network", "let Python reach the network")
    .option("--no-sandbox", "run user code on bare metal")
    .option("--python <path>", "your own Python, or its environment's folder, for workspaces")
    .option("--no-python", "serve Stan only")
    .option("--no-stan", "serve Python only")
    .option("--no-installs", "forbid users to install packages")
    .option("--gpu", "let Python use this machine's GPUs")
    .option("--max-tools <n>", "tools listed for each library (default: 20)", wholeNumber(0))
    .addOption(new Option("--use-fastmcp").hideHelp())
    .addOption(new Option("--launcher <kind>", "where builds and chains run").choices(["local", "slurm"]))
    .option("--slurm-partition <name>", "for --launcher slurm")
    .option("--slurm-account <name>", "for --launcher slurm")
    .option("--slurm-time <limit>", "for --launcher slurm, as sbatch takes it")
    .option("--max-memory <size>", "for each workspace or run (default: half the memory)", size)
    .option("--max-processes <n>", "for each workspace or run (default: 512)", wholeNumber(8))
    .option("--max-disk <size>", "for each workspace or run (default: 20GB)", size)
    .option("--max-runtime <seconds>", "the ceiling on a run's time (default: 24 h)", wholeNumber(1))
    .option("--max-cache <size>", "local copies and compiled models (default: 20GB)", size)
    .option("--idle-timeout <seconds>", "before an unused kernel is stopped (default: 6 h)", wholeNumber(1));
}
