// Runs uv against the workspaces' Python, whose environment is never written to.
import { execFile } from "node:child_process";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { pythonExecutable } from "../sandbox/user-python.ts";
import type { NodeSettings } from "../settings.ts";

export const WHEELS_ONLY = ["--only-binary", ":all:"];

export interface Uv {
  settings: NodeSettings;
  /** uv reads settings from its working folder, which must not be one that user code can write. */
  cwd: string;
  flags: string[];
  /** What a failure says could not be installed, and its hint. */
  wanted: string[];
  hint: string;
  signal?: AbortSignal;
}

/** An index's URL may hold the operator's credentials anywhere in it, and users read uv's messages. */
const withoutUrls = (text: string): string => text.replace(/\b(https?|file):\/\/[^\s`)]+/g, "the index");

/** Resolves with uv's report. */
function pipInstall(uv: Uv, flags: string[], packages: string[], input = ""): Promise<string> {
  const { settings, cwd, signal } = uv;
  const args = ["pip", "install", "--color", "never", "--python", pythonExecutable(settings), ...uv.flags, ...flags];
  return new Promise((resolve, reject) => {
    const program = `${settings.environment}/bin/uv`;
    const child = execFile(program, [...args, "--", ...packages], { cwd, signal }, (error, _, report) => {
      if (!error) return resolve(report);
      if (signal?.aborted) return reject(signal.reason);
      const reason = withoutUrls(report.replace(/^(Using|warning:) .*\n/gm, "").trim() || String(error)).slice(0, 3000);
      reject(new FermiacError("install_failed", `${uv.wanted.join(", ")} cannot be installed:\n${reason}`, uv.hint));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

async function dryRun(uv: Uv, requirements: string[], constraints: string[]) {
  // An environment that the system manages refuses even a dry run without the second flag.
  const flags = ["--dry-run", "--break-system-packages", "--constraints", "-"];
  const lines = (await pipInstall(uv, flags, requirements, constraints.join("\n"))).split("\n");
  const marked = (sign: string) =>
    lines.filter((line) => line.startsWith(` ${sign} `)).map((line) => line.slice(3).replace(/ \(from .*/, ""));
  return { added: marked("+"), replaced: marked("-") };
}

/**
 * The pins, as `name==version`, of what the environment lacks of the requirements. Its own packages are never replaced,
 * since kernels have imported them: an earlier release that works with them is chosen, or the request is refused.
 */
export async function resolvePins(uv: Uv, requirements: string[], constraints: string[] = []): Promise<string[]> {
  const held: string[] = [];
  for (;;) {
    const plan = await dryRun(uv, requirements, [...constraints, ...held]).catch((error) => {
      if (held.length === 0 || uv.signal?.aborted) throw error;
    });
    if (plan?.replaced.length === 0) return plan.added;
    const more = plan?.replaced.filter((pin) => !held.includes(pin)) ?? [];
    if (more.length === 0) {
      const message = `${uv.wanted.join(", ")} needs other versions of ${held.join(", ")}, which the environment has.`;
      throw new FermiacError("install_failed", message, "Ask for a version that works with them, as in name==1.2.");
    }
    held.push(...more);
  }
}

/** Installs exactly these pins, with their bytecode, into a folder. */
export async function installPins(uv: Uv, pins: string[], folder: string): Promise<void> {
  await pipInstall(uv, ["--no-deps", "--compile-bytecode", "--target", folder], pins);
}
