// The packages that each user has installed. Only the node writes them, and only that user's kernels can read them.
import { existsSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { z } from "zod";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { formatBytes } from "../../../src/protocol/limits.ts";
import type { PackagesArgs, PackagesResult } from "../../../src/protocol/packages.ts";
import type { Folders } from "../folders.ts";
import { diskBytes } from "../sandbox/disk-bytes.ts";
import { storageLimitError } from "../sandbox/user-limits.ts";
import type { ComputeNode } from "../service.ts";
import { packageName, parseRequirement } from "./requirements.ts";
import { createPackageStore, SHARED_CACHE } from "./store.ts";
import { resolvePins, type Uv, WHEELS_ONLY } from "./uv.ts";

/** The record of what is installed. It is inside `site-packages`, so that one rename replaces both. */
const RECORD_FILE = "fermiac-packages.json";

const recordSchema = z.object({
  version: z.literal(1),
  /** What the user asked for. */
  requirements: z.array(z.string()),
  /** The resolved versions, with dependencies, without what the environment already has. */
  pins: z.array(z.string()),
});
type Installed = z.infer<typeof recordSchema>;

function readRecord(site: string): Installed {
  const path = join(site, RECORD_FILE);
  if (!existsSync(path)) return { version: 1, requirements: [], pins: [] };
  return recordSchema.parse(JSON.parse(readFileSync(path, "utf8")));
}

/** Holds `site-packages`. If the node died between the two renames of a change, the earlier set is put back. */
export function packagesFolder(folders: Folders, user: string): string {
  const folder = folders.kept(user, "packages");
  const [site, previous] = [join(folder, "site-packages"), join(folder, "previous")];
  if (!existsSync(site) && existsSync(previous)) renameSync(previous, site);
  return folder;
}

const without = (items: string[], names: string[]) => items.filter((item) => !names.includes(packageName(item)));

function resultOf(before: string[], after: string[], asked: string[]): PackagesResult {
  const installed = after.filter((pin) => !before.includes(pin));
  const removed = before.filter((pin) => !after.includes(pin));
  const sentences = [
    installed.length > 0 && `Installed ${installed.join(", ")}.`,
    removed.length > 0 && `Removed ${removed.join(", ")}. A workspace that has imported one keeps it until a reset.`,
  ];
  const unchanged = asked.length > 0 ? `Nothing changed: the workspaces have ${asked.join(", ")}.` : "Nothing changed.";
  return {
    status: "ok",
    installed,
    removed,
    packages: after,
    message: sentences.filter(Boolean).join(" ") || unchanged,
  };
}

export type UserPackages = ReturnType<typeof createUserPackages>;

export function createUserPackages(node: ComputeNode) {
  const { settings, folders } = node;
  const store = createPackageStore(node);
  const turns = new Map<string, LimitFunction>();

  function uvFor(wanted: string[], signal: AbortSignal): Uv {
    const cwd = folders.cache(SHARED_CACHE, "uv");
    const cache = join(cwd, "downloads");
    if (existsSync(cache)) utimesSync(cache, new Date(), new Date());
    const hint = "Check the name and version. Only wheels from the operator's index can be installed.";
    return { settings, cwd, flags: [...WHEELS_ONLY, "--cache-dir", cache], wanted, hint, signal };
  }

  /** Packages count with each workspace's files. Refusing here spares a kernel from being stopped at its limit. */
  async function requireDiskSpace(user: string, next: string): Promise<void> {
    const [size, before] = await Promise.all([diskBytes([next]), diskBytes([packagesFolder(folders, user)])]);
    if (size <= before) return;
    const workspaces = folders.kept(user, "workspaces");
    const files = await pLimit(4).map(await readdir(workspaces), (name) => diskBytes([join(workspaces, name)]));
    const [needed, limit] = [size + Math.max(0, ...files), settings.limits.diskBytes];
    if (needed > limit) {
      const message = `Your packages and largest workspace would take ${formatBytes(needed)}, over the limit of ${formatBytes(limit)}.`;
      const hint = "Uninstall packages or delete files, or ask the operator to raise --max-disk.";
      throw new FermiacError("disk_limit", message, hint);
    }
    if (size - before > (await node.userLimits.diskRoom(user))) throw storageLimitError();
  }

  async function replace(user: string, uv: Uv, record: Installed): Promise<void> {
    await using scratch = await folders.scratch();
    const next = join(scratch.path, "site-packages");
    await mkdir(next);
    await store.assemble(uv, record.pins, next);
    await writeFile(join(next, RECORD_FILE), JSON.stringify(record));
    await requireDiskSpace(user, next);
    uv.signal?.throwIfAborted();
    const folder = packagesFolder(folders, user);
    const [site, previous] = [join(folder, "site-packages"), join(folder, "previous")];
    await rm(previous, { recursive: true, force: true });
    if (existsSync(site)) renameSync(site, previous);
    renameSync(next, site);
    if (existsSync(previous)) renameSync(previous, join(scratch.path, "previous"));
  }

  async function change(user: string, args: PackagesArgs, signal: AbortSignal): Promise<PackagesResult> {
    const asked = args.packages.map(parseRequirement);
    const names = asked.map(packageName);
    const before = readRecord(join(packagesFolder(folders, user), "site-packages"));
    if (asked.length === 0) return resultOf(before.pins, before.pins, []);
    const [notInstalled] = args.uninstall ? without(names, before.requirements.map(packageName)) : [];
    if (notInstalled) {
      const hint = `You installed ${before.requirements.join(", ") || "nothing"}. Dependencies go with what needs them.`;
      throw new FermiacError("unknown_package", `You did not install ${notInstalled}.`, hint);
    }
    const requirements = [...without(before.requirements, names), ...(args.uninstall ? [] : asked)];
    const uv = uvFor(asked, signal);
    // What is installed keeps its version, unless the request cannot be met that way.
    const tries = [...(args.upgrade ? [] : [before.pins]), without(before.pins, names), []];
    const pins = requirements.length > 0 ? await firstResolution(uv, requirements, tries) : [];
    const record: Installed = { version: 1, requirements: requirements.toSorted(), pins };
    if (JSON.stringify(record) !== JSON.stringify(before)) await replace(user, uv, record);
    return resultOf(before.pins, pins, asked);
  }

  return {
    /** A user's changes take turns, and one that fails leaves their packages as they were. */
    async change(user: string, args: PackagesArgs, signal: AbortSignal): Promise<PackagesResult> {
      if (!settings.installs && !args.uninstall && args.packages.length > 0) {
        const hint = "Ask the operator, who adds one for everyone with `fermiac start NAME`.";
        throw new FermiacError("installs_off", "The operator forbids installing packages, with --no-installs.", hint);
      }
      const turn = turns.get(user) ?? pLimit(1);
      turns.set(user, turn);
      return turn(change, user, args, signal);
    },
  };
}

/** Resolves under each set of constraints in turn, until one can be met. */
async function firstResolution(uv: Uv, requirements: string[], [first = [], ...rest]: string[][]): Promise<string[]> {
  const looser = rest.filter((constraints) => constraints.length < first.length);
  return resolvePins(uv, requirements, first).catch((error) =>
    looser.length > 0 && !uv.signal?.aborted ? firstResolution(uv, requirements, looser) : Promise.reject(error),
  );
}
