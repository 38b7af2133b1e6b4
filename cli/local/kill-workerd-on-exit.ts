import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";

/** A shell reads a pipe that closes only when this process ends, however it ends, and then kills `child`. */
function killOnExit(child: ChildProcess): void {
  const watcher = spawn("/bin/sh", ["-c", 'read _; kill -9 "$0"', String(child.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.unref();
  (watcher.stdin as Socket).unref();
  child.once("exit", () => watcher.kill("SIGKILL"));
}

// If this process were killed, workerd would live on, holding the port and the databases. Miniflare keeps it private.
subscribe("child_process", (message) => {
  const child = (message as { process: ChildProcess }).process;
  child.once("spawn", () => child.spawnfile.endsWith("workerd") && killOnExit(child));
});
