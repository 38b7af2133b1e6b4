import { join } from "node:path";
import { claimCore, runToEnd } from "../../../launchers/local.ts";
import { createSandboxTemplate } from "../../../launchers/sandbox-template.ts";
import type { ComputeNode } from "../../../service.ts";
import { createToolchain } from "./toolchain.ts";

export type NodeToolchain = ReturnType<typeof createNodeToolchain>;

/** The toolchain as a running node uses it: its builds share the cores, and end when the node stops. */
export function createNodeToolchain(node: ComputeNode) {
  const stopping = new AbortController();
  const { signal } = stopping;
  node.onStop(() => stopping.abort());

  const toolchain = createToolchain(node.settings, async (launch) => {
    using core = await claimCore(node, { job: { id: "toolchain", user: "" }, signal });
    const process = node.sandbox.start({ ...launch, signal });
    core.give(process);
    const output: string[] = [];
    const code = await runToEnd(process, "", (text) => output.push(text));
    signal.throwIfAborted();
    return { code, stderr: output.join("") };
  });

  const { host, header, threadedHeader, flags } = toolchain;
  const withCompiler = (part: typeof header) => ({
    ...part,
    compiler: createSandboxTemplate(node, {
      command: [
        ...part.compile,
        ...["-include-pch", join(part.folder, "prelude.pch"), "in/model.cpp"],
        ...[...flags.linkModel, "-o", "out/model.so"],
      ],
      readable: [part.folder],
    }),
  });
  return {
    host,
    header: withCompiler(header),
    threadedHeader: withCompiler(threadedHeader),
    stopping: signal,
    hostProgram: join(host.folder, "host"),
  };
}
