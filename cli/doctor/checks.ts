// Each check returns what it found, or throws what is wrong and how to fix it.
import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { bubblewrapProgram } from "../../compute-node/src/sandbox/bubblewrap-program.ts";
import { checkSandbox } from "../../compute-node/src/sandbox/check.ts";
import { createSandbox } from "../../compute-node/src/sandbox/sandbox.ts";
import type { NodeSettings } from "../../compute-node/src/settings.ts";
import { formatBytes } from "../../src/protocol/limits.ts";
import { computeEnvironment, isComplete, isUsable } from "../bootstrap/environment.js";
import { SECOND_STAGE_BYTES } from "../bootstrap/install.js";
import { FermiacClient } from "../client/client.ts";
import { claimPort } from "../local/ports.ts";

const GB = 1024 ** 3;
const ANSWER_MS = 10_000;

export function roomForCache(): number {
  const environment = computeEnvironment();
  return isComplete(environment) ? GB : SECOND_STAGE_BYTES + (isUsable(environment) ? 0 : 2.5 * GB);
}

export function checkFolder(path: string, flag: string, leastBytes = GB): string {
  let existing = resolve(path);
  while (!existsSync(existing)) existing = dirname(existing);
  const { bavail, bsize } = statfsSync(existing);
  const free = formatBytes(bavail * bsize);
  if (bavail * bsize < leastBytes) {
    throw new Error(
      `The disk of ${path} is nearly full: ${free} free. Free ${formatBytes(leastBytes)}, or choose another disk with ${flag}.`,
    );
  }
  try {
    accessSync(existing, constants.W_OK);
  } catch {
    throw new Error(`You cannot write to ${existing}. Change its owner, or choose another folder with ${flag}.`);
  }
  return `${path}, ${free} free`;
}

export function checkEnvironment(): string {
  const environment = computeEnvironment();
  if (!isUsable(environment)) throw new Error("Python, CmdStan and clang are not installed yet. Run `fermiac setup`.");
  if (isComplete(environment)) return environment.prefix;
  return `${environment.prefix}\nPyTorch, JAX and the like are still to come. \`fermiac setup\` waits for them.`;
}

export async function checkIsolation(settings: NodeSettings): Promise<string> {
  await checkSandbox(settings);
  return settings.sandbox ? `${bubblewrapProgram(settings)} starts` : "off: user code runs on bare metal";
}

export async function checkProgram(settings: NodeSettings, ...command: [string, ...string[]]): Promise<string> {
  const { code, stdout, stderr } = await createSandbox(settings).run({ command });
  if (code === 0) return stdout.trim().split("\n")[0] ?? "";
  throw new Error(
    `${stderr.trim().split("\n").at(-1)}\nThe environment is damaged. Delete ${settings.environment} and run \`fermiac setup\`.`,
  );
}

export async function checkPort(host: string, port: number, flag: string): Promise<string> {
  return `${await claimPort(host, port, flag)} is free`;
}

async function onlineNodes(url: string): Promise<number> {
  const health = new FermiacClient({ url, token: "" }).json("/health", { signal: AbortSignal.timeout(ANSWER_MS) });
  const { nodes } = await health.catch(({ message }: Error) => {
    const fix =
      "Check the URL, this machine's network, and any firewall or login page in front of the Worker. " +
      "`fermiac deploy` or `fermiac start` brings a Worker up.";
    throw new Error(`The Worker does not answer. ${message}\n${fix}`);
  });
  return Number(nodes);
}

export const checkWorker = (url: string): Promise<string> => onlineNodes(url).then(() => url);

export async function checkNodes(url: string): Promise<string> {
  const nodes = await onlineNodes(url);
  if (!nodes) throw new Error(`No node is online. Run \`fermiac node --url ${url} --token NODE_KEY\`.`);
  return `${nodes} online`;
}
