// Wires a compute node together and runs it.

import { rmSync } from "node:fs";
import { availableParallelism, hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { HubMessage, NodeProfile } from "../../src/protocol/messages.ts";
import { createCachedUploads } from "./datasets/cached-uploads.ts";
import { createDatasets } from "./datasets/datasets.ts";
import { startDatasetService } from "./datasets/service.ts";
import { createTableCache } from "./datasets/table-cache.ts";
import { evictCaches } from "./eviction.ts";
import { createFolders } from "./folders.ts";
import { loadIdentity } from "./identity.ts";
import { createCores } from "./launchers/cores.ts";
import { createLauncher } from "./launchers/launcher.ts";
import { createLibraries } from "./libraries/libraries.ts";
import { createHubClient, nodeHeaders } from "./link/hub-client.ts";
import { createRunner } from "./link/runner.ts";
import { createSocket } from "./link/socket.ts";
import { createUsageReporter } from "./link/usage.ts";
import { createUserPackages } from "./packages/user-packages.ts";
import { startPythonService } from "./python/service.ts";
import { checkSandbox } from "./sandbox/check.ts";
import { createSandbox } from "./sandbox/sandbox.ts";
import { createUserLimits } from "./sandbox/user-limits.ts";
import { createWatchdog } from "./sandbox/watchdog.ts";
import type { ComputeNode, Service } from "./service.ts";
import { type NodeSettings, servesScores } from "./settings.ts";
import { checkInterface } from "./stan/binding/bind.ts";
import { createFormulas } from "./stan/binding/formula-worker.ts";
import { checkRun } from "./stan/engine-checks/check-run.ts";
import { type CheckRun, createCheckQueue } from "./stan/engine-checks/queue.ts";
import { createEngineTools, readVersions } from "./stan/engines/engine-tools.ts";
import { createEngines } from "./stan/engines/engines.ts";
import { createRunStore } from "./stan/runs/run-store.ts";
import { createFitter } from "./stan/samplers/plan.ts";
import { startStanService } from "./stan/service.ts";
import { createStatistics } from "./stan/statistics/statistics.ts";
import { createStatisticsWorkers } from "./stan/statistics/workers.ts";
import { startWorkflowService } from "./workflow/service.ts";

const EVICT_EVERY_MS = 600_000;
const STOP_WAIT_MS = 2000;

function profileOf(settings: NodeSettings): NodeProfile {
  return {
    name: hostname(),
    cores: availableParallelism(),
    sandboxed: settings.sandbox,
    python: settings.python,
    stan: settings.stan,
    scores: servesScores(settings),
    launcher: settings.slurm ? "slurm" : "local",
    limits: { ...settings.limits },
  };
}

/** Makes each service once, and hands it the others that it uses. */
async function startServices(node: ComputeNode): Promise<{ services: Service[]; check: CheckRun }> {
  const uploads = createCachedUploads(node);
  const cache = createTableCache(node, uploads);
  const datasets = createDatasets(node, cache, uploads, checkInterface);
  const runs = createRunStore(node);
  const launch = createLauncher(node);
  const workers = createStatisticsWorkers(node);
  const engines = createEngines(node, createEngineTools(node, launch), createFitter(launch, workers));
  const [statistics, formulas] = [createStatistics(workers), createFormulas(node)];
  const stan = { node, datasets, engines, runs, statistics, formulas, versions: readVersions(node) };
  const services = await Promise.all([
    startPythonService(node, { datasets, runs, libraries: createLibraries(node), packages: createUserPackages(node) }),
    startDatasetService(node, { uploads, cache, datasets }),
    startStanService(stan),
    startWorkflowService(stan, workers),
  ]);
  return { services, check: (due, job) => checkRun(stan, due, job) };
}

/** Runs until `stopping` aborts. `onReady` is called each time the Hub has taken the node on. */
export async function runNode(
  settings: NodeSettings,
  log: Logger,
  stopping: AbortSignal,
  onReady: () => void,
): Promise<void> {
  await checkSandbox(settings);
  const folders = createFolders(settings);
  rmSync(folders.state("scratch"), { recursive: true, force: true });
  const identity = loadIdentity(folders.state());
  const headers = nodeHeaders(settings.token, identity.id);
  const cleanUps: (() => void | Promise<void>)[] = [];
  const userLimits = createUserLimits(folders);
  const node: ComputeNode = {
    settings,
    folders,
    log,
    sandbox: createSandbox(settings),
    watchdog: createWatchdog(settings.limits, userLimits),
    userLimits,
    cores: createCores(userLimits.coresOf),
    hub: createHubClient(settings.url, headers, stopping),
    onStop: (cleanUp) => void cleanUps.push(cleanUp),
  };

  const { services, check } = await startServices(node);
  const socket = createSocket(settings.url, headers, log);
  const usage = createUsageReporter(node, identity.boot);
  const runner = createRunner(
    node,
    services.flatMap(({ handlers }) => handlers),
    socket.send,
    usage.add,
  );
  // Only a durable job can make a run, and the Hub has queued the run's check by the time it acknowledges the job.
  const wakeChecks = createCheckQueue(node, check, () => runner.headers().some(({ durable }) => durable));
  const evict = () =>
    evictCaches(folders.state("cache"), settings.limits.cacheBytes).catch((err) =>
      log.warn({ err }, "eviction failed"),
    );
  setInterval(evict, EVICT_EVERY_MS).unref();
  stopping.addEventListener("abort", () => void runner.stop());

  async function greet() {
    await Promise.all(services.map((service) => service.announce?.()));
    const { boot, stoppedBoot } = identity;
    return { type: "hello" as const, boot, stoppedBoot, profile: profileOf(settings), jobs: runner.headers() };
  }

  function receive(message: HubMessage): void {
    if (message.type === "job") runner.start(message.job, message.args, message.lastTry);
    else if (message.type === "ack") {
      if (runner.acknowledge(message.id)) wakeChecks();
    } else if (message.type === "cancel") runner.cancel(message.id);
    else if (message.type === "allowances") userLimits.replace(message.allowances);
    else if (message.type === "refused") log.error({ reason: message.reason }, "the Worker refused a message");
    else {
      runner.resendResults();
      wakeChecks();
      usage.reportEveryone();
      log.info({ node: identity.id }, "connected");
      onReady();
    }
  }

  try {
    await socket.stayConnected({ greet, receive }, stopping);
  } finally {
    identity.recordStop();
    await Promise.race([runner.stop(), sleep(STOP_WAIT_MS)]);
    await Promise.race([Promise.allSettled(cleanUps.map(async (cleanUp) => cleanUp())), sleep(STOP_WAIT_MS)]);
    await node.sandbox.killAll();
  }
}
