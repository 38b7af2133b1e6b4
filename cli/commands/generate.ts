import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { Command } from "commander";
import {
  MANIFEST_FILE,
  type Manifest,
  OWN_TOOLS_FILE,
  REQUIREMENTS_FILE,
} from "../../compute-node/src/libraries/manifest.ts";
import { packageRoot } from "../bootstrap/paths.js";
import type { NodeOptions } from "../options.ts";
import { addLibraryOptions, loadOffline } from "../python/offline.ts";

const CLIENT_FILE = "mcp.json";

const OWN_TOOLS = `"""Each public function or class that you add here becomes a tool, described by its hints and docstring."""\n`;

const asJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

export function register(program: Command): void {
  addLibraryOptions(program.command("generate").description("write an editable server for a library or script"))
    .option("--output-dir <dir>", "(default: LIBRARY-server)")
    .action(async (name: string, options: NodeOptions & { outputDir?: string }) => {
      const server = `${basename(name, ".py").match(/\w[\w.-]*/)?.[0] ?? "tools"}-server`;
      const wanted = resolve(options.outputDir ?? server);
      const existing = [MANIFEST_FILE, OWN_TOOLS_FILE, REQUIREMENTS_FILE, CLIENT_FILE].find((file) =>
        existsSync(join(wanted, file)),
      );
      if (existing)
        throw new Error(
          `${join(wanted, existing)} exists and may hold your edits. Remove it, or choose another --output-dir.`,
        );

      const { tools, scripts, requirements } = await loadOffline(name, options);
      mkdirSync(wanted, { recursive: true });
      const folder = realpathSync(wanted);
      const manifest: Manifest = {
        version: 1,
        scripts: scripts.map(({ path }) => relative(folder, path)),
        tools: tools.map(({ score: _, library: __, ...tool }) => tool),
      };
      const launch = { command: process.execPath, args: [join(packageRoot, "bin/fermiac.js"), "serve", folder] };
      writeFileSync(join(folder, MANIFEST_FILE), asJson(manifest));
      writeFileSync(join(folder, OWN_TOOLS_FILE), OWN_TOOLS);
      writeFileSync(join(folder, REQUIREMENTS_FILE), requirements.map((line) => `${line}\n`).join(""));
      writeFileSync(join(folder, CLIENT_FILE), asJson({ mcpServers: { [server]: launch } }));
      console.log(`Wrote ${tools.length} tools to ${folder}:
  ${MANIFEST_FILE.padEnd(18)}their names, descriptions and schemas
  ${OWN_TOOLS_FILE.padEnd(18)}for functions of your own
  ${REQUIREMENTS_FILE.padEnd(18)}the packages to install
  ${CLIENT_FILE.padEnd(18)}a client configuration
Edit them, then run: fermiac start ${folder}`);
    });
}
