// A one-machine Slurm from Debian's packages, private to a folder and listening on loopback only.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { claimPort } from "../../cli/local/ports.ts";
import { eventually, temporaryFolder } from "../support/product.ts";

export const hasSlurm = ["/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged", "/usr/bin/sbatch"].every(
  existsSync,
);

const freePort = () => claimPort("127.0.0.1", 0, "");

export async function startSlurm() {
  const folder = temporaryFolder();
  const at = (name) => join(folder, name);
  chmodSync(folder, 0o755);
  for (const name of ["state", "spool"]) mkdirSync(at(name));
  writeFileSync(at("munge.key"), randomBytes(128), { mode: 0o600 });
  const [controllerPort, nodePort] = [await freePort(), await freePort()];
  const [host] = hostname().split(".");
  const { username } = userInfo();
  writeFileSync(
    at("slurm.conf"),
    `ClusterName=test
SlurmctldHost=${host}(127.0.0.1)
SlurmctldPort=${controllerPort}
SlurmdPort=${nodePort}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=${username}
SlurmdUser=${username}
AuthInfo=socket=${at("munge.socket")}
StateSaveLocation=${at("state")}
SlurmdSpoolDir=${at("spool")}
SlurmctldPidFile=${at("slurmctld.pid")}
SlurmdPidFile=${at("slurmd.pid")}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MinJobAge=3600
MessageTimeout=60
NodeName=worker NodeHostname=${host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=other Nodes=worker Default=YES
PartitionName=fits Nodes=worker Hidden=YES
`,
  );
  const env = { ...process.env, SLURM_CONF: at("slurm.conf") };
  const run = async (command, ...args) => (await promisify(execFile)(command, args, { env })).stdout.trim();
  const daemons = [];
  const start = (name, ...args) => {
    const child = spawn(`/usr/sbin/${name}`, args, { env, stdio: process.env.FERMIAC_LOG ? "inherit" : "ignore" });
    daemons.unshift({ child, exited: once(child, "exit") });
  };
  async function stop() {
    for (const { child, exited } of daemons) {
      child.kill();
      await exited;
    }
    rmSync(folder, { recursive: true, force: true });
  }

  const files = { socket: "munge.socket", "key-file": "munge.key", "pid-file": "munge.pid", "seed-file": "munge.seed" };
  try {
    start("munged", "--foreground", ...Object.entries(files).map(([flag, name]) => `--${flag}=${at(name)}`));
    await eventually(() => existsSync(at("munge.socket")));
    start("slurmctld", "-D");
    start("slurmd", "-D", "-N", "worker");
    await eventually(async () => (await run("sinfo", "--noheader", "--format=%t").catch(() => "")) === "idle");
  } catch (error) {
    await stop();
    throw error;
  }

  /** Every job so far, oldest first. */
  async function jobs() {
    const lines = await run("squeue", "--all", "--noheader", "--states=all", "--sort=i", "--format=%i %T %P %a %l");
    return (lines.match(/.+/g) ?? []).map((line) => {
      const [id, state, partition, account, time] = line.split(" ");
      return { id, state, partition, account, time };
    });
  }

  return {
    env,
    run,
    jobs,
    async stop() {
      await run("scancel", "--me");
      await eventually(async () => (await run("squeue", "--all", "--noheader")) === "");
      await stop();
    },
  };
}
