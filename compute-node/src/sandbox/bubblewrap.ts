import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { pythonSourceFolder } from "../folders.ts";
import type { NodeSettings } from "../settings.ts";
import { bubblewrapProgram } from "./bubblewrap-program.ts";
import { gpuMounts } from "./gpu.ts";
import { isWithin, writableMounts } from "./mounts.ts";

/** What one sandbox may reach. Paths are the same inside as outside. */
export interface Access {
  cwd?: string;
  /** Folders and files that the node chose. They may lie within the state, results or cache folder. */
  readable?: string[];
  writable?: string[];
  /** The operator's own folders. The node's private folders are blanked out wherever they lie within one. */
  operatorReadable?: string[];
  operatorWritable?: string[];
  /** A writable folder that appears as `WORKSPACE`, the working folder. It may be renamed outside while in use. */
  workspace?: string;
  network?: boolean;
  gpu?: boolean;
}

export const WORKSPACE = "/fermiac-workspace";

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
const SYSTEM_FILES = [
  "/etc/ld.so.cache",
  "/etc/localtime",
  "/etc/alternatives",
  "/etc/fonts",
  "/sys/devices/system/cpu",
];
const NETWORK_FILES = ["/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/tls/certs"];

/** The folders that no mount may reveal. */
export const privateFolders = (settings: NodeSettings): string[] => [
  settings.stateDir,
  settings.datasetsDir,
  settings.resultsDir,
  settings.cacheDir,
];

const bind = (flag: string, paths: string[] = []): string[] => paths.flatMap((path) => [flag, path, path]);

const systemMounts = SYSTEM_FOLDERS.filter((path) => existsSync(path)).flatMap((path) =>
  lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path],
);

/** The bubblewrap command line, up to the program to run. */
export function bubblewrapCommand(settings: NodeSettings, access: Access): [string, ...string[]] {
  const operatorFolders = [...(access.operatorReadable ?? []), ...(access.operatorWritable ?? [])];
  const hidden = privateFolders(settings);
  const exposed = operatorFolders.find((path) => hidden.some((folder) => isWithin(realpathSync(path), folder)));
  if (exposed) throw new Error(`${exposed} is within a folder that user code must not see.`);
  const blanked = hidden.filter((folder) =>
    [...SYSTEM_FOLDERS, ...operatorFolders].some((path) => isWithin(folder, path)),
  );
  const programs = [settings.environment, pythonSourceFolder];
  const shared = writableMounts(access.operatorWritable ?? [], [...hidden, ...programs]);
  const notShared = (paths: string[] = []) => paths.filter((path) => !shared.shows(path));
  // The watchdog does not see memory held by files, so each in-memory folder has a size of its own.
  const memoryFolder = (path: string) => [
    "--size",
    String(Math.ceil(settings.limits.memoryBytes / 4)),
    "--tmpfs",
    path,
  ];
  return [
    bubblewrapProgram(settings),
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "fermiac"],
    ...(access.network ? ["--share-net", ...bind("--ro-bind-try", NETWORK_FILES)] : []),
    ...["--proc", "/proc", "--dev", "/dev", ...memoryFolder("/dev/shm"), ...memoryFolder("/tmp")],
    ...(access.gpu ? gpuMounts() : []),
    ...systemMounts,
    ...bind("--ro-bind-try", SYSTEM_FILES),
    ...bind("--ro-bind", notShared(access.operatorReadable)),
    ...shared.start,
    ...blanked.sort().flatMap(memoryFolder),
    ...bind("--ro-bind", [...programs, ...notShared(access.readable)]),
    ...bind("--bind", notShared(access.writable)),
    ...(access.workspace ? ["--bind", access.workspace, WORKSPACE] : []),
    ...shared.finish,
    ...["--remount-ro", "/dev", "--remount-ro", "/"],
    ...["--chdir", access.workspace ? WORKSPACE : (access.cwd ?? "/tmp"), "--"],
  ];
}
