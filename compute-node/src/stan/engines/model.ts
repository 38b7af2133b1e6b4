// One run's use of a program: its clock, its limits, and the move to CmdStan when stanli fails.

import { writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { cancelledError, FermiacError } from "../../../../src/protocol/errors.ts";
import type { EngineName } from "../../../../src/protocol/stan-config.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { fitOn } from "./fit.ts";
import { generateFile } from "./generate.ts";
import type { Host, Run } from "./host.ts";
import { createProbe, sealedFailure, type WithProcess } from "./probe.ts";
import { type ProbeProcess, startProbeProcess } from "./probe-process.ts";
import { objectionToStanli } from "./routing.ts";
import { stanliSource } from "./stanli-source.ts";
import type { FitRequest, GenerateRequest, Model, Probe, ProbeRequest } from "./types.ts";

const STANLI_FAULTS = ["sampling_failed", "memory_limit"];

const unsupported = (reason: string) =>
  new FermiacError("engine_unsupported", `${reason}.`, 'Set config.engine to "auto" or "cmdstan".');

function chooseEngine({ program, config }: Run): { engine: EngineName; reason: string } {
  const objection = config.engine === "cmdstan" ? undefined : objectionToStanli(program, config);
  if (config.engine === "stanli" && objection && !objection.waivable) throw unsupported(objection.reason);
  if (config.engine !== "auto") return { engine: config.engine, reason: "config.engine asks for it" };
  if (objection) return { engine: "cmdstan", reason: objection.reason };
  return { engine: "stanli", reason: "stanli runs this program with no C++ build" };
}

/** Stan would pass over a misspelt name. */
function checkInits({ program, config: { inits } }: Run): void {
  const names = typeof inits === "object" ? [inits].flat().flatMap(Object.keys) : [];
  const unknown = names.find((name) => !Object.hasOwn(program.parameters, name));
  if (unknown === undefined) return;
  const hint = `The parameters are: ${Object.keys(program.parameters).join(", ") || "none"}.`;
  throw new FermiacError("invalid_arguments", `config.inits names "${unknown}", which is not a parameter.`, hint);
}

function startClock({ node, config }: Run, stop: AbortController): NodeJS.Timeout {
  const ceiling = node.settings.limits.runtimeSeconds;
  const seconds = Math.min(config.max_runtime_sec, ceiling);
  const remedy = seconds < ceiling ? "raise config.max_runtime_sec" : "ask the operator to raise the node's ceiling";
  const hint = `Simplify or reparameterize the model, take fewer iterations, or ${remedy}.`;
  return setTimeout(
    () => stop.abort(new FermiacError("timeout", `Stopped at the time limit of ${seconds} s.`, hint)),
    seconds * 1000,
  );
}

export function openModel(run: Run, folders: string[]): Model {
  const { node, job, program, config } = run;
  const { toolchain } = run.tools;
  checkInits(run);
  let { engine, reason } = chooseEngine(run);
  const firstChoice = engine;
  let compileCached = true;
  const stop = new AbortController();
  const clock = startClock(run, stop);
  // With a guard of its own, stanli can run out of memory and still hand over to CmdStan.
  const guards = { cmdstan: node.watchdog.guard(folders), stanli: node.watchdog.guard(folders) };
  const signal = AbortSignal.any([job.signal, stop.signal, guards.cmdstan.signal]);
  const probes = new Set<Probe>();
  const hosts: Partial<Record<EngineName, Promise<Host>>> = {};

  async function prepare(name: EngineName): Promise<Host> {
    const guard = guards[name];
    const host = {
      engine: name,
      recipe: toolchain.hosts[name],
      guard,
      signal: AbortSignal.any([signal, guard.signal]),
    };
    if (!toolchain.host.isReady()) job.progress({ stage: "compiling", message: "Building the Stan toolchain, once" });
    const [build] = await Promise.all([
      name === "cmdstan" && run.tools.build(job, program.code, signal, () => job.progress({ stage: "compiling" })),
      unlessAborted(toolchain.host.ready(), signal),
    ]);
    if (!build) return { ...host, inputs: {}, source: stanliSource(program) };
    if (engine === "cmdstan") compileCached = build.cached;
    return { ...host, inputs: { "model.so": { path: build.library } }, source: { locations: build.locations } };
  }

  function hostFor(name: EngineName): Promise<Host> {
    hosts[name] ??= prepare(name);
    return hosts[name];
  }

  const isStanliFault = (error: unknown, name: EngineName): error is FermiacError =>
    name === "stanli" && !signal.aborted && error instanceof FermiacError && STANLI_FAULTS.includes(error.code);

  async function fit(request: FitRequest) {
    await writeFile(request.logFile, "", { flag: "a" });
    try {
      return await fitOn(run, await hostFor(firstChoice), request);
    } catch (error) {
      if (!isStanliFault(error, firstChoice)) throw error;
      const failure = `stanli failed (${error.message.replace(/^Stan stopped: |\.$/g, "").slice(0, 300)})`;
      if (config.engine === "stanli") {
        // If the program is at fault, CmdStan says so at its first draws, with the line.
        const brief = { ...config, iter_warmup: Math.min(config.iter_warmup, 20), iter_sampling: 1 };
        await fitOn({ ...run, config: brief }, await hostFor("cmdstan"), request);
        throw unsupported(failure);
      }
      [engine, reason] = ["cmdstan", failure];
      return await fitOn(run, await hostFor("cmdstan"), request);
    }
  }

  /** What happens to a probe never shows in `engine`: with real labels, that would say something about them. */
  function openProcess(request: ProbeRequest): { use: WithProcess } & AsyncDisposable {
    const inOrder = pLimit(1);
    let started: Promise<ProbeProcess> | undefined;
    let name = firstChoice;
    let closed = false;
    const end = async () => (await started?.catch(() => undefined))?.[Symbol.asyncDispose]();

    const attempt: WithProcess = async (work) => {
      if (closed) throw cancelledError();
      if (engine === "cmdstan" && !started) name = engine;
      started ??= hostFor(name).then((host) => startProbeProcess(run, host, request));
      try {
        return await work(await started);
      } catch (error) {
        signal.throwIfAborted();
        if (!isStanliFault(error, name)) throw request.sealed ? sealedFailure() : error;
        await end();
        [name, started] = ["cmdstan", undefined];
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

  async function generate(request: GenerateRequest) {
    const files = await pLimit(availableParallelism()).map(request.drawFiles.keys(), async (index) => {
      await using process = openProcess(request);
      const file = await process.use((started) => generateFile(run, started, request, index));
      request.onFile?.(file);
      return file;
    });
    return { files };
  }

  hostFor(firstChoice).catch(() => {});
  return {
    get engine() {
      return engine;
    },
    get engineReason() {
      return reason;
    },
    get compileCached() {
      return compileCached;
    },
    signal,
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
      for (const guard of Object.values(guards)) guard[Symbol.dispose]();
    },
  };
}
