// Compiles programs to C++ libraries, each at most once for each user.

import { hash } from "node:crypto";
import { existsSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { FermiacError } from "../../../../../src/protocol/errors.ts";
import { collect, type Launcher, type Step } from "../../../launchers/step.ts";
import type { ComputeNode } from "../../../service.ts";
import { unlessAborted } from "../../unless-aborted.ts";
import type { createStanc } from "../stanc.ts";
import type { NodeToolchain } from "../toolchain/node-toolchain.ts";

const LOCATIONS = /static constexpr std::array<const char\*, \d+> locations_array__ =\s*\{([^}]*)\};/;
/**
 * Calls of cumulative distribution functions. String literals are matched too, so that names inside them are skipped.
 */
const DISTRIBUTION_FUNCTIONS = /"(?:[^"\\]|\\.)*"|stan::math::(\w+_(?:lc?)?cdf)(?=\()/g;
/** How stanc begins a written-out matrix. Stan Math would read past the end of a short row. */
const MATRIX_LITERAL = /stan::math::to_matrix(?=\(\s*std::vector<Eigen::Matrix<[^{};()]*>>\{)/g;
const CHECKED_MATRIX = `[](const auto& rows) {
  for (const auto& row : rows) stan::math::check_size_match("matrix", "One row", rows[0].size(), "another", row.size());
  return stan::math::to_matrix(rows);
}`;
const REDUCE_SUM = /"(?:[^"\\]|\\.)*"|stan::math::reduce_sum(?=<)/g;

export interface Build {
  library: string;
  /** The place in the source of each statement, for error messages. */
  locations: string[];
  cached: boolean;
}

/** Takes out the only part of stanc's output that depends on comments and spacing. The host supplies it at run time. */
function splitLocations(cpp: string): { source: string; locations: string[] } {
  const locations: string[] = JSON.parse(`[${LOCATIONS.exec(cpp)?.[1] ?? ""}]`);
  const body = cpp
    .replace(LOCATIONS, "const auto& locations_array__ = fermiac::locations;")
    .replaceAll(/ const final \{$/gm, " const {")
    .replaceAll(MATRIX_LITERAL, `(${CHECKED_MATRIX})`)
    .replaceAll(DISTRIBUTION_FUNCTIONS, (text, name?: string) => (name ? `FERMIAC_CHECKED(${name})` : text));
  return { source: `${body}\nFERMIAC_EXPORT(stan_model)\n`, locations };
}

const withThreads = (source: string, threads: number): string =>
  `${source.replaceAll(REDUCE_SUM, (text) => (text.startsWith('"') ? text : "fermiac::reduce_sum"))}
static const bool has_threads = fermiac::use_threads(${threads});\n`;

interface Target {
  header: NodeToolchain["header"];
  source: string;
  library: string;
}

export interface BuildTools {
  launch: Launcher;
  stanc: ReturnType<typeof createStanc>;
  toolchain: NodeToolchain;
}

export function createBuilds(node: ComputeNode, { launch, stanc, toolchain }: BuildTools) {
  const underWay = new Map<string, { done: Promise<void>; waiting: number; stop: AbortController }>();

  async function compile(job: Step["job"], { header, source, library }: Target, stop: AbortSignal): Promise<void> {
    await header.ready();
    using guard = node.watchdog.guard();
    const signal = AbortSignal.any([stop, guard.signal]);
    let output = "";
    const onOutput = (text: string) => {
      output = (output + text).slice(0, 20_000);
    };
    const inputs = { "model.cpp": { text: source } };
    await using built = await launch({
      job,
      name: "build",
      template: header.compiler,
      inputs,
      stdin: "",
      signal,
      guard,
      onOutput,
    });
    signal.throwIfAborted();
    const partial = `${library}.${job.background ? "background" : "awaited"}.partial`;
    rmSync(partial, { force: true });
    if (built.code === 0 && (await collect(built.folder, "model.so", partial))) return renameSync(partial, library);
    const cause = /error: (.*)/.exec(output)?.[1] ?? output;
    const hint = "Stan accepts this program but its C++ does not build. Write the unusual expression another way.";
    throw new FermiacError("compile_failed", `The C++ compiler failed: ${cause.slice(0, 1000)}`, hint);
  }

  /**
   * Builds the target, or joins a build of it that is under way. A build stops when nobody waits for it. Background
   * builds are kept apart, because they may get no core.
   */
  async function joinBuild(job: Step["job"], target: Target, signal: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const key = `${target.library} ${job.background ?? false}`;
    const build = underWay.get(key) ?? { done: compile(job, target, stop.signal), waiting: 0, stop };
    underWay.set(key, build);
    build.waiting++;
    try {
      await unlessAborted(build.done, signal);
    } finally {
      if (--build.waiting === 0) {
        underWay.delete(key);
        build.stop.abort(signal.reason);
      }
    }
  }

  return async (
    job: Step["job"],
    code: string,
    signal: AbortSignal,
    onCompiling = () => {},
    threads = 1,
  ): Promise<Build> => {
    const { source: serial, locations } = splitLocations(await stanc.toCpp(code, signal));
    const header = threads > 1 ? toolchain.threadedHeader : toolchain.header;
    const source = threads > 1 ? withThreads(serial, threads) : serial;
    const library = join(node.folders.cache(job.user, "models"), `${hash("sha256", header.key + source)}.so`);
    const cached = existsSync(library);
    if (cached) {
      utimesSync(library, new Date(), new Date());
    } else {
      onCompiling();
      await joinBuild(job, { header, source, library }, signal);
    }
    return { library, locations, cached };
  };
}
