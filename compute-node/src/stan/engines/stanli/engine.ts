// stanli interprets a program over precompiled Stan Math, so a new program needs no build.

import { globSync } from "node:fs";
import { join } from "node:path";
import { createSandboxTemplate } from "../../../launchers/sandbox-template.ts";
import type { Launch } from "../../../sandbox/sandbox.ts";
import type { ComputeNode } from "../../../service.ts";
import type { Engine } from "../engine.ts";
import type { NodeToolchain } from "../toolchain/node-toolchain.ts";
import { objectionToStanli } from "./admission.ts";
import { withDrawnChoicesAsBranches } from "./drawn-choices.ts";
import { createShortcuts } from "./shortcuts.ts";
import { stanliSource } from "./source.ts";

/** Enough for a fit of four chains with its probes. */
const SPARE_HOSTS = 6;

export function createStanli(node: ComputeNode, { host, hostProgram }: NodeToolchain): Engine & { warm(): void } {
  const { environment } = node.settings;
  const [library = "missing"] = globSync("lib/python3.*/site-packages/stanli/_bin/libstanli.*", { cwd: environment });
  const command: Launch["command"] = [hostProgram, join(environment, library)];
  const template = createSandboxTemplate(node, { command, readable: [host.folder] }, SPARE_HOSTS);
  return {
    name: "stanli",
    compiles: false,
    objection: objectionToStanli,
    warm: template.warm,
    async load(program) {
      const tree = withDrawnChoicesAsBranches(program.tree);
      const [source, shortcuts] = [stanliSource(tree), createShortcuts({ ...program, tree })];
      return { template, inputs: {}, source, cached: true, locatesErrors: false, shortcuts };
    },
  };
}
