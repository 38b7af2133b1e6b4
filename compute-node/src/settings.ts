export interface NodeLimits {
  /** These three hold for each workspace and each run. */
  memoryBytes: number;
  processes: number;
  diskBytes: number;
  runtimeSeconds: number;
  /** A kernel unused for this long is stopped. */
  idleSeconds: number;
  /** The size at which local copies of what R2 holds, and compiled models, are evicted. */
  cacheBytes: number;
}

export interface SlurmSettings {
  partition?: string;
  account?: string;
  time?: string;
}

/** The operator's own Python, for workspaces. */
export interface Interpreter {
  executable: string;
  /** What a sandbox must read in order to run it. */
  folders: string[];
  /** Differs when the interpreter or its packages do. */
  key: string;
  /** A folder with what the kernel needs and the interpreter lacks. */
  kernelPackages?: string;
}

/** Everything that the operator chose. Every path is absolute and free of symlinks. */
export interface NodeSettings {
  url: string;
  token: string;
  /** The prefix of the conda environment. */
  environment: string;
  /** Shared by every state folder: environments and toolchains. */
  cacheDir: string;
  stateDir: string;
  datasetsDir: string;
  resultsDir: string;
  /** Where the operator ran the command: scripts are looked up from here. */
  workingDir: string;
  mounts: string[];
  allowNetwork: boolean;
  sandbox: boolean;
  python: boolean;
  /** Set by `--python PATH`. */
  interpreter?: Interpreter;
  /** Whether users may install packages for themselves. */
  installs: boolean;
  gpu: boolean;
  stan: boolean;
  /** Whether Python processes are started, and their libraries imported, before a call needs them. */
  warmUp: boolean;
  /** Libraries and scripts to expose, as typed. */
  libraries: string[];
  maxTools: number;
  /** Set by `--launcher slurm`. */
  slurm?: SlurmSettings;
  limits: NodeLimits;
}

/** Without a sandbox, Python could read the held-out rows, so a node then serves only one of the two. */
export const servesScores = (settings: NodeSettings): boolean =>
  settings.stan && (settings.sandbox || !settings.python);
