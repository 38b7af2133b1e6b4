// The program compiled to C++, as CmdStan does it. It is the reference: it runs every program, and its errors have lines.
import { createSandboxTemplate } from "../../../launchers/sandbox-template.ts";
import type { ComputeNode } from "../../../service.ts";
import type { Engine } from "../engine.ts";
import { type BuildTools, createBuilds } from "./builds.ts";

export function createCmdStan(node: ComputeNode, tools: BuildTools): Engine {
  const { host, hostProgram } = tools.toolchain;
  const template = createSandboxTemplate(node, { command: [hostProgram], readable: [host.folder] });
  const build = createBuilds(node, tools);
  return {
    name: "cmdstan",
    compiles: true,
    objection: () => undefined,
    async load({ code }, job, signal, onBuild, threads) {
      const { library, locations, cached } = await build(job, code, signal, onBuild, threads);
      const inputs = { "model.so": { path: library } };
      return { template, inputs, source: { locations }, cached, locatesErrors: true, shortcuts: () => ({}) };
    },
  };
}
