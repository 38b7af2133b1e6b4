import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_STAN_CONFIG } from "../../../../src/protocol/stan-config.ts";
import type { ComputeNode } from "../../service.ts";
import { warmUpDelayMs } from "../warm-up.ts";
import type { EngineTools } from "./engine-tools.ts";
import type { Fitter } from "./host.ts";
import { openModel } from "./model.ts";
import type { Engines } from "./types.ts";

const ANTICIPATED_BUILD_MS = 300_000;

/** Making it starts the toolchain's builds and the spare workers in the background. */
export function createEngines(node: ComputeNode, tools: EngineTools, fit: Fitter): Engines {
  const { stanc, toolchain, quick, reference } = tools;
  const asksForReference = new Set<string>();
  const anticipated = new Map<string, AbortController>();

  async function warm(): Promise<void> {
    if (!node.settings.stan) return;
    await sleep(warmUpDelayMs(node.settings), undefined, { signal: toolchain.stopping });
    stanc.warm();
    await toolchain.host.ready();
    quick.warm();
    await toolchain.header.ready();
  }
  warm().catch((error: unknown) => {
    if (!toolchain.stopping.aborted) node.log.error({ err: error }, "The Stan toolchain did not build");
  });

  return {
    check: stanc.check,

    anticipate(user, program) {
      if (!asksForReference.has(user) && !quick.objection(program, DEFAULT_STAN_CONFIG)) return;
      // Only a user's latest program is built on a guess. The earlier wait ends late, in case the two share a build.
      const earlier = anticipated.get(user);
      const superseded = new AbortController();
      anticipated.set(user, superseded);
      const signal = AbortSignal.any([
        superseded.signal,
        toolchain.stopping,
        AbortSignal.timeout(ANTICIPATED_BUILD_MS),
      ]);
      const dropEarlier = () => void setImmediate(() => earlier?.abort());
      reference.load(program, { id: `anticipated-${user}`, user }, signal, dropEarlier).then(dropEarlier, dropEarlier);
    },

    open({ job, program, config, folders = [] }) {
      if (!job.background) asksForReference[config.engine === reference.name ? "add" : "delete"](job.user);
      return openModel({ node, job, program, config }, { ...tools, fit }, folders);
    },
  };
}
