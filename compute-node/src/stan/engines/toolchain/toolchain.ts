// What is built once for all models and users: the host program, with Stan's algorithms, and the precompiled header.
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { FermiacError } from "../../../../../src/protocol/errors.ts";
import { withLock } from "../../../lock.js";
import { createSandbox, type Launch } from "../../../sandbox/sandbox.ts";
import type { NodeSettings } from "../../../settings.ts";
import { compilerFlags } from "./compiler-flags.ts";

const SOURCES = join(import.meta.dirname, "../../../../native");
const INCLUDE = /^#include "(.+)"/gm;
const PACKAGES = /^(cmdstan|clang|libcxx|libstdcxx|tbb|sysroot)/;
const UNUSED_MS = 30 * 24 * 3600 * 1000;

type Run = (launch: Launch) => Promise<{ code: number | null; stderr: string }>;

interface Part {
  name: string;
  /** Files of `native/`. Those that they include come with them. */
  sources: string[];
  /** Run in order in the part's folder. */
  commands: Launch["command"][];
  /** Another part, which is built first and can be read. */
  after?: { folder: string; ready(): Promise<void> };
}

/** The text of each file by its path, with that of every file of ours that it includes. */
function readSources(paths: string[], texts = new Map<string, string>()): Map<string, string> {
  for (const path of paths) {
    if (texts.has(path) || !existsSync(join(SOURCES, path))) continue;
    const text = readFileSync(join(SOURCES, path), "utf8");
    const included = [...text.matchAll(INCLUDE)].map(([, name = ""]) => join(dirname(path), name));
    readSources(included, texts.set(path, text));
  }
  return texts;
}

async function removeUnused(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const path = join(parent, name);
    const used = await stat(path).catch(() => undefined);
    if (used && Date.now() - used.mtimeMs > UNUSED_MS) await rm(path, { recursive: true, force: true });
  }
}

export function createToolchain(settings: NodeSettings, run: Run) {
  const flags = compilerFlags(settings);
  const packages = readdirSync(join(settings.environment, "conda-meta")).filter((name) => PACKAGES.test(name));

  function definePart({ name, sources, commands, after }: Part) {
    const texts = readSources(sources);
    const key = hash("sha256", JSON.stringify([packages.sort(), commands, [...texts.values()]]));
    const folder = join(settings.cacheDir, "toolchains", `${name}-${key.slice(0, 16)}`);
    // A precompiled header holds its own paths, so it is built in place and marked when it is whole.
    const mark = join(folder, "ready");
    let building: Promise<void> | undefined;

    async function build(): Promise<void> {
      if (existsSync(mark)) return;
      await after?.ready();
      for (const [path, text] of texts) {
        await mkdir(dirname(join(folder, path)), { recursive: true });
        await writeFile(join(folder, path), text);
      }
      for (const command of commands) {
        const { code, stderr } = await run({
          command,
          cwd: folder,
          readable: after && [after.folder],
          writable: [folder],
        });
        if (code === 0) continue;
        const message = `The node could not build its Stan toolchain: ${stderr.slice(0, 1000)}`;
        throw new FermiacError("toolchain_failed", message, "Ask the operator to run `fermiac doctor`.");
      }
      await writeFile(mark, "");
      await removeUnused(dirname(folder));
    }

    return {
      key,
      folder,
      isReady: () => existsSync(mark),
      async ready(): Promise<void> {
        if (existsSync(mark)) return utimes(folder, new Date(), new Date()).catch(() => {});
        building ??= withLock(`${folder}.lock-link`, build).finally(() => {
          building = undefined;
        });
        return building;
      },
    };
  }

  const defineHeader = (name: string, compile: Readonly<Launch["command"]>) => ({
    compile,
    ...definePart({
      name,
      sources: ["program.hpp", "prelude.hpp", "common.stan"],
      commands: [
        [flags.stanc, "--name=common", "common.stan"],
        [...compile, "-fpch-instantiate-templates", "-c", "-xc++-header", "prelude.hpp", "-o", "prelude.pch"],
      ],
    }),
  });

  const algorithms = definePart({
    name: "algorithms",
    sources: ["sampler/stan.cpp"],
    commands: [[...flags.compileHost, "-c", "sampler/stan.cpp", "-o", "stan.o"]],
  });
  return {
    flags,
    host: definePart({
      name: "host",
      sources: ["host.cpp", "nutpie/nutpie.cpp"],
      after: algorithms,
      commands: [
        [...flags.compileHost, "host.cpp", join(algorithms.folder, "stan.o"), ...flags.linkHost, "-o", "host"],
        [...flags.compileHost, "nutpie/nutpie.cpp", ...flags.linkNutpie, "-o", "nutpie.so"],
      ],
    }),
    header: defineHeader("header", flags.compileModel),
    /** It makes every gradient a little slower, so it is built only when a program first wants threads. */
    threadedHeader: defineHeader("threaded-header", [...flags.compileModel, "-DSTAN_THREADS"]),
  };
}

/** Builds whatever is missing. Safe to interrupt, and to run in several processes at once. */
export async function prepareToolchain(settings: NodeSettings): Promise<void> {
  const { host, header } = createToolchain(settings, createSandbox(settings).run);
  await Promise.all([host.ready(), header.ready()]);
}
