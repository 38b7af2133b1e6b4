// Finds the environments that can be removed. Each copy of Fermiac, and each process, leaves a link to the one it uses.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { MARKERS } from "../../compute-node/src/install-markers.js";
import { isAlive, ownStamp } from "../../compute-node/src/lock.js";
import { cacheFolder, environmentsFolder, packageRoot } from "./paths.js";

const UNUSED_MS = 30 * 24 * 3600 * 1000;
const ENVIRONMENT_NAME = /^(cli|compute-node)-[0-9a-f]{8}$/;
const usesFolder = join(cacheFolder, "uses");

/**
 * Says that this copy of Fermiac now needs `prefix`, in place of whatever it needed before.
 * @param {{ part: string, prefix: string }} environment
 */
export function recordUse({ part, prefix }) {
  const copy = createHash("sha256").update(packageRoot).digest("hex").slice(0, 16);
  const ownLink = join(usesFolder, `process_${ownStamp}_${part}`);
  const link = () => symlinkSync(basename(prefix), ownLink);
  try {
    mkdirSync(usesFolder, { recursive: true });
    link();
    renameSync(ownLink, join(usesFolder, `copy_${copy}_${part}`));
    // A process that runs from Node.js's environment is found by its command line, but an idle node is not.
    if (part !== "cli") link();
  } catch {
    // This process has said so already, or the cache is read-only and nothing is removed from it.
  }
}

/** The names of the environments in use. Links of ended processes, and of copies not run for a month, are removed. */
function readUses() {
  const used = new Set();
  mkdirSync(usesFolder, { recursive: true });
  for (const name of readdirSync(usesFolder)) {
    const [path, [kind, stamp = ""]] = [join(usesFolder, name), name.split("_")];
    try {
      if (kind === "process" ? isAlive(stamp) : Date.now() - lstatSync(path).mtimeMs < UNUSED_MS) {
        used.add(readlinkSync(path));
      } else rmSync(path);
    } catch {
      // Another process has just removed it.
    }
  }
  return used;
}

/**
 * An environment of Fermiac 0.1.0 has no links, and no marker of a second stage. It counts as used for a month after
 * its install or the last run of its programs.
 * @param {string} prefix
 */
function isUsedWithoutLinks(prefix) {
  const [usable, complete, progress, ...programs] = [...Object.values(MARKERS), "bin/python", "bin/node"].map((name) =>
    statSync(join(prefix, name), { throwIfNoEntry: false }),
  );
  if (complete || progress) return false;
  const times = [(usable ?? statSync(prefix)).mtimeMs, ...programs.map((program) => program?.atimeMs ?? 0)];
  return Date.now() - Math.max(...times) < UNUSED_MS;
}

/** Every command line on this machine. Small Linux systems have no `ps`, and macOS has no /proc. */
function commandLines() {
  const command = process.platform === "linux" ? "cat /proc/[0-9]*/cmdline" : "ps -A -ww -o args=";
  return spawnSync(command, { shell: true, encoding: "utf8", maxBuffer: 2 ** 28 }).stdout;
}

/** The prefixes of the environments that no copy of Fermiac needs and nothing runs from. */
export function unusedEnvironments() {
  const used = readUses();
  const unneeded = readdirSync(environmentsFolder)
    .filter((name) => ENVIRONMENT_NAME.test(name) && !used.has(name))
    .map((name) => join(environmentsFolder, name))
    .filter((prefix) => !isUsedWithoutLinks(prefix));
  const running = unneeded.length > 0 ? commandLines() : "";
  return unneeded.filter((prefix) => !running.includes(basename(prefix)));
}
