// One run's use of a program: its clock, its limits, and the move to the reference engine when the quick one fails.

import { writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { cancelledError, FermiacError } from "../../../../src/protocol/errors.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { chooseEngine, unsupported } from "./choice.ts";
import type { Engine, EnginePair } from "./engine.ts";
import { generateFile } from "./generate.ts";
import { type EngineRun, type Fitter, type Host, threadsPerChain, type WithHost } from "./host.ts";
import { createProbe, sealedFailure, type WithProcess } from "./probe.ts";
import { type ProbeProcess, startProbeProcess } from "./probe-process.ts";
import type { NodeToolchain } from "./toolchain/node-toolchain.ts";
import type { FitRequest, GenerateRequest, Model, Probe, ProbeRequest } from "./types.ts";

/** The errors that the quick engine itself may have caused, so that the reference engine is tried. */
const ENGINE_FAULTS = ["sampling_failed", "memory_limit"];

interface ModelTools extends EnginePair {
  toolchain: NodeToolchain;
  fit: Fitter;
}

/** Refuses initial values for unknown parameters. Stan would ignore a misspelt name. */
function checkInits({ program, config: { inits } }: EngineRun): void {
  const names = typeof inits === "object" ? [inits].flat().flatMap(Object.keys) : [];
  const unknown = names.find((name) => !Object.hasOwn(program.parameters, name));
  if (unknown === undefined) return;
  const hint = `The parameters are: ${Object.keys(program.parameters).join(", ") || "none"}.`;
  throw new FermiacError("invalid_arguments", `config.inits names "${unknown}", which is not a parameter.`, hint);
}

const secondsAllowed = ({ node, config }: EngineRun): number =>
  Math.min(config.max_runtime_sec, node.settings.limits.runtimeSeconds);

function startClock(run: EngineRun, stop: AbortController): NodeJS.Timeout {
  const [seconds, ceiling] = [secondsAllowed(run), run.node.settings.limits.runtimeSeconds];
  const remedy = seconds < ceiling ? "raise config.max_runtime_sec" : "ask the operator to raise the node's ceiling";
  const hint = `Simplify or reparameterize the model, take fewer iterations, or ${remedy}.`;
  return setTimeout(
    () => stop.abort(new FermiacError("timeout", `Stopped at the time limit of ${seconds} s.`, hint)),
    seconds * 1000,
  );
}

export function openModel(run: EngineRun, tools: ModelTools, folders: string[]): Model {
  const { node, job, program, config } = run;
  const { toolchain, quick, reference } = tools;
  checkInits(run);
  let [engine, reason] = chooseEngine(tools, program, config);
  const firstChoice = engine;
  let compileCached = true;
  const stop = new AbortController();
  const clock = startClock(run, stop);
  const deadline = performance.now() + 1000 * secondsAllowed(run);
  // With a guard of its own, the quick engine can run out of memory and still hand over.
  const [referenceGuard, quickGuard] = [node.watchdog.guard(folders, job.user), node.watchdog.guard(folders, job.user)];
  const signal = AbortSignal.any([job.signal, stop.signal, referenceGuard.signal]);
  const probes = new Set<Probe>();
  const hosts = new Map<Engine, Promise<Host>>();

  async function prepare(chosen: Engine): Promise<Host> {
    if (!toolchain.host.isReady()) job.progress({ stage: "compiling", message: "Building the Stan toolchain, once" });
    const [loaded] = await Promise.all([
      chosen.load(program, job, signal, () => job.progress({ stage: "compiling" }), threadsPerChain(run)),
      unlessAborted(toolchain.host.ready(), signal),
    ]);
    if (chosen === engine) compileCached = loaded.cached;
    const guard = chosen === quick ? quickGuard : referenceGuard;
    return { ...loaded, engine: chosen.name, guard, deadline, signal: AbortSignal.any([signal, guard.signal]) };
  }

  function hostFor(chosen: Engine): Promise<Host> {
    const host = hosts.get(chosen) ?? prepare(chosen);
    hosts.set(chosen, host);
    return host;
  }

  const canHandOver = (error: unknown, failed: Engine): error is FermiacError =>
    failed === quick && !signal.aborted && error instanceof FermiacError && ENGINE_FAULTS.includes(error.code);

  function handOver(why: string): void {
    [engine, reason] = [reference, why];
  }

  const madeBy = () => ({ engine: engine.name, engine_reason: reason, compile_cached: compileCached });

  async function fit(request: FitRequest) {
    const withHost: WithHost = async (work) => {
      const first = engine;
      try {
        return await work(await hostFor(first));
      } catch (error) {
        if (!canHandOver(error, first)) throw error;
        const failure = `${quick.name} failed (${error.message.replace(/^Stan stopped: |\.$/g, "").slice(0, 300)})`;
        if (config.engine === quick.name) {
          // If the program is at fault, the reference says so at its first draws, with the line.
          const brief = { ...config, sampler: "stan" as const, iter_warmup: 20, iter_sampling: 1 };
          const withReference: WithHost = (briefFit) => hostFor(reference).then(briefFit);
          await tools.fit({ ...run, config: brief }, withReference, { ...request, start: undefined });
          throw unsupported(tools, failure);
        }
        handOver(failure);
        return work(await hostFor(reference));
      }
    };
    await writeFile(request.logFile, "", { flag: "a" });
    return { ...(await tools.fit(run, withHost, request)), madeBy: madeBy() };
  }

  /**
   * Opens a probe's process. If it falls back to the reference engine, `engine` does not change: for a probe that reads
   * held-out labels, that would leak something about them.
   */
  function openProcess(request: ProbeRequest): { use: WithProcess } & AsyncDisposable {
    const inOrder = pLimit(1);
    let started: Promise<ProbeProcess> | undefined;
    let own = firstChoice;
    let closed = false;
    const end = async () => (await started?.catch(() => undefined))?.[Symbol.asyncDispose]();

    const attempt: WithProcess = async (work) => {
      if (closed) throw cancelledError();
      if (engine === reference && !started) own = engine;
      started ??= hostFor(own).then((host) => startProbeProcess(run, host, request));
      try {
        return await work(await started);
      } catch (error) {
        signal.throwIfAborted();
        if (request.pinned || !canHandOver(error, own)) throw request.sealed ? sealedFailure() : error;
        await end();
        [own, started] = [reference, undefined];
        return attempt(work);
      }
    };
    return {
      use: (work) => inOrder(() => attempt(work)),
      async [Symbol.asyncDispose]() {
        closed = true;
        await end();
      },
    };
  }

  function generate(request: GenerateRequest) {
    return pLimit(availableParallelism()).map(request.drawFiles.keys(), async (index) => {
      await using process = openProcess(request);
      const file = await process.use((started) => generateFile(run, started, request, index));
      request.onFile?.(file);
      return file;
    });
  }

  hostFor(firstChoice).catch(() => {});
  return {
    madeBy,
    get compiles() {
      return engine.compiles;
    },
    signal,
    handOver,
    fit,
    generate,
    probe(request) {
      const process = openProcess(request);
      const probe = {
        ...createProbe(run, request.sealed ?? false, process.use),
        [Symbol.asyncDispose]: process[Symbol.asyncDispose],
      };
      probes.add(probe);
      return probe;
    },
    async [Symbol.asyncDispose]() {
      clearTimeout(clock);
      stop.abort(cancelledError());
      await Promise.all([...probes].map((probe) => probe[Symbol.asyncDispose]()));
      for (const guard of [referenceGuard, quickGuard]) guard[Symbol.dispose]();
    },
  };
}
