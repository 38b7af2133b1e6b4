// A backup is a tar file of a state folder. The system's tar makes it, since that follows no link that a user plants.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { PRODUCT } from "../../src/protocol/product.ts";
import { claimState } from "../local/state.ts";
import { snapshotWorker } from "./snapshot.ts";

const MANIFEST = "backup.json";
const VERSION = 1;

/**
 * What a backup holds besides the Worker's storage. Caches are left out, and so are the results that the node has yet
 * to hand over: their files may be later than the snapshot, so a restored instance runs those jobs again.
 */
const BACKED_UP_PATHS = ["secrets.json", "deployments", "datasets", "results", "node/identity.json", "node/users"];

/** With GNU tar, one user's unreadable or huge sparse file does not spoil the backup of everyone's. */
const CREATE_FLAGS = process.platform === "linux" ? ["--ignore-failed-read", "--sparse"] : [];
/** GNU tar's status when a file changed or vanished while it was read. */
const FILES_CHANGED = 1;

async function tar(args: string[], signal: AbortSignal): Promise<{ code: number; errors: string }> {
  const child = spawn("tar", args, {
    signal,
    stdio: ["ignore", "ignore", "pipe"],
    env: { ...process.env, LC_ALL: "C" },
  });
  const [errors, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
  return { code, errors: errors.trim() };
}

function temporaryFolder(prefix: string): { path: string } & Disposable {
  const path = mkdtempSync(prefix);
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

/** `file` appears whole or not at all. A name such as `.tar.gz` compresses it. */
export async function writeBackup(stateDir: string, file: string, signal: AbortSignal): Promise<void> {
  const kept = BACKED_UP_PATHS.filter((path) => existsSync(join(stateDir, path)));
  if (!kept.some((path) => path === "secrets.json" || path.startsWith("node/")))
    throw new Error(`${stateDir} holds no Fermiac instance. Give its folder with --state-dir.`);
  if (existsSync(file)) throw new Error(`${file} exists. Give a new name, or remove it first.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);

  using snapshot = temporaryFolder(join(stateDir, ".backup-"));
  await snapshotWorker(stateDir, snapshot.path);
  const manifest = { version: VERSION, fermiac: PRODUCT.version, created_at: new Date().toISOString() };
  writeFileSync(join(snapshot.path, MANIFEST), JSON.stringify(manifest));

  using unfinished = temporaryFolder(join(dirname(file), ".backup-"));
  const partial = join(unfinished.path, basename(file));
  // Created first with a private mode, since the archive holds every key.
  writeFileSync(partial, "", { mode: 0o600 });
  const contents = ["-C", snapshot.path, ...readdirSync(snapshot.path), "-C", stateDir, ...kept];
  const { code, errors } = await tar(
    ["-caf", partial, ...CREATE_FLAGS, "--exclude=results/*_runs/.draft-*", ...contents],
    signal,
  );
  if (code !== 0 && code !== FILES_CHANGED) throw new Error(`The backup could not be written.\n${errors}`);
  if (errors) console.error(`Some files were in use, or could not be read:\n${errors}`);
  renameSync(partial, file);
}

function checkManifest(folder: string, file: string): void {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) throw new Error(`${file} was not made by \`fermiac backup\`.`);
  const { version, fermiac } = JSON.parse(readFileSync(path, "utf8"));
  if (version !== VERSION) throw new Error(`${file} was made by Fermiac ${fermiac}. Upgrade Fermiac to restore it.`);
  rmSync(path);
}

/** Unpacks `file` into an empty state folder. After a failure the folder is still empty. */
export async function restoreBackup(file: string, stateDir: string, signal: AbortSignal): Promise<void> {
  using claim = new DisposableStack();
  claim.defer(claimState(stateDir));
  const isInTheWay = (name: string) => !/^(instance-.*\.lock|guests|lost\+found|\.restore-.*)$/.test(name);
  if (readdirSync(stateDir).some((name) => isInTheWay(name) && join(stateDir, name) !== file))
    throw new Error(
      `${stateDir} is not empty, and a restore overwrites nothing. Move it away, or give a new --state-dir.`,
    );

  using unpacked = temporaryFolder(join(stateDir, ".restore-"));
  const { code, errors } = await tar(["-xpf", file, "--no-same-owner", "-C", unpacked.path], signal);
  if (code !== 0) throw new Error(`${file} is not a whole backup, and nothing was restored.\n${errors}`);
  checkManifest(unpacked.path, file);
  for (const name of readdirSync(unpacked.path)) renameSync(join(unpacked.path, name), join(stateDir, name));
}
