import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { CoreJob } from "./cores.ts";
import { type Inputs, type Limits, linkOrCopy, type SandboxTemplate } from "./sandbox-template.ts";

/** A build or a chain: heavy work that gets all its input at the start, and runs to its end. */
export interface Step extends Limits {
  job: CoreJob;
  /** Says what it is, as in `chain-2`. */
  name: string;
  template: SandboxTemplate;
  inputs: Inputs;
  stdin: string;
  /** Standard output and error, as they come. */
  onOutput(text: string): void;
}

/** Disposing of it removes what the step wrote. */
export interface Finished extends AsyncDisposable {
  /** Not 0 if the step's signal stopped it. */
  code: number | null;
  folder: string;
}

/** Throws the signal's reason if that comes before the step has started. */
export type Launcher = (step: Step) => Promise<Finished>;

/** Takes a file from `out/` once its sandbox has ended. Anything but a plain file counts as missing. */
export async function collect(folder: string, name: string, destination: string): Promise<boolean> {
  const path = join(folder, "out", name);
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  await linkOrCopy(path, destination);
  return true;
}
