// The Stan compiler, in a sandbox that holds nothing for an `#include` to read.
import { hash } from "node:crypto";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { runToEnd } from "../../launchers/local.ts";
import { createSandboxTemplate, type SandboxTemplate } from "../../launchers/sandbox-template.ts";
import type { ComputeNode } from "../../service.ts";
import { toProgram } from "../syntax/program.ts";

const TIME_LIMIT_SECONDS = 60;
const EXCERPT_WIDTH = 160;
const MOST_WARNINGS = 100;

const infoSchema = z.object({ functions: z.array(z.string()), distributions: z.array(z.string()) });

/** The lines up to the error, with a mark under it. stanc counts columns in bytes, from 0. */
function excerptAt(code: string, line: number, column: number): string {
  const lines = code.split(/\r\n|\r|\n/);
  const place = Buffer.from(lines[line - 1] ?? "").toString("utf8", 0, column).length;
  const from = Math.max(0, place - EXCERPT_WIDTH / 2);
  const first = Math.max(1, line - 2);
  const gutter = String(line).length;
  const shown = lines
    .slice(first - 1, line)
    .map((text, i) => `${String(first + i).padStart(gutter)} | ${text.slice(from, from + EXCERPT_WIDTH)}`);
  return [...shown, `${" ".repeat(gutter)} | ${" ".repeat(place - from)}^`].join("\n").replaceAll("\t", " ");
}

function toError(code: string, report: string): FermiacError {
  const heading = /^(Syntax|Semantic) error in 'model\.stan', line (\d+), column (\d+)(.*)$/m.exec(report);
  if (!heading) {
    const message = `The Stan compiler could not read the program. ${report.trim().slice(0, 500)}`.trim();
    return new FermiacError("stan_syntax_error", message, "Simplify its longest or most deeply nested expression.");
  }
  const [line, column] = [Number(heading[2]), Number(heading[3])];
  const details = { line, column, excerpt: excerptAt(code, line, column) };
  const place = `line ${line}, column ${column}`;
  if (heading[4]?.includes("include error")) {
    const hint = "Paste the included code into the program.";
    return new FermiacError("stan_syntax_error", `#include is not allowed (${place}).`, hint, details);
  }
  const cause = report
    .slice(heading.index + heading[0].length)
    .replace(/^\n +-{9,}\n[\s\S]*?\n +-{9,}\n/, "")
    .replaceAll(/ \n(?=\S)/g, " ")
    .trim();
  const message = `${heading[1]} error at ${place}: ${cause.slice(0, 3000)}`;
  return new FermiacError("stan_syntax_error", message, "Fix the marked place in the excerpt and try again.", details);
}

const toWarnings = (report: string): string[] =>
  report
    .split(/^Warning/m)
    .slice(1, 1 + MOST_WARNINGS)
    .map((text) =>
      text
        .replace(/^ in 'model\.stan', line (\d+), column (\d+)[^:]*:/, "Line $1, column $2:")
        .replace(/^:/, "")
        .replaceAll(/\s+/g, " ")
        .trim(),
    );

export function createStanc(node: ComputeNode) {
  const stanc = join(node.settings.environment, "bin/cmdstan/bin/stanc");
  const withFlags = (flags: string[], spares: number) =>
    createSandboxTemplate(
      node,
      { command: [stanc, "--filename-in-msg=model.stan", "--color=never", ...flags, "-"] },
      spares,
    );
  const describing = withFlags(["--info"], 1);
  const advising = withFlags(["--name=model", "--warn-pedantic", "--output=/dev/null"], 0);
  const translating = withFlags(["--name=fermiac_program_", "--print-cpp", "--output=/dev/null"], 0);
  const answers = new LRUCache<string, { stdout: string; stderr: string }>({
    maxSize: 8_000_000,
    sizeCalculation: ({ stdout, stderr }) => 200 + stdout.length + stderr.length,
  });

  async function run(template: SandboxTemplate, code: string, callerSignal?: AbortSignal) {
    using guard = node.watchdog.guard();
    const clock = AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000);
    const signal = AbortSignal.any([guard.signal, clock, ...(callerSignal ? [callerSignal] : [])]);
    await using sandbox = await template.start({}, { signal, guard });
    const [stdout, stderr]: [string[], string[]] = [[], []];
    const status = await runToEnd(sandbox.process, code, stdout.push.bind(stdout), stderr.push.bind(stderr));
    if (clock.aborted) throw toError(code, `It did not finish in ${TIME_LIMIT_SECONDS} s.`);
    signal.throwIfAborted();
    if (status !== 0) throw toError(code, stderr.join(""));
    return { stdout: stdout.join(""), stderr: stderr.join("") };
  }

  /**
   * Runs stanc, or returns its cached answer. The cache is per user, or the time of a reply would reveal what others
   * had sent.
   */
  async function ask(user: string, pedantic: boolean, code: string, signal?: AbortSignal) {
    const key = `${user} ${pedantic} ${hash("sha256", code)}`;
    const answer = answers.get(key) ?? (await run(pedantic ? advising : describing, code, signal));
    answers.set(key, answer);
    return answer;
  }

  return {
    warm: describing.warm,

    async check(user: string, code: string, options: { pedantic?: boolean; signal?: AbortSignal } = {}) {
      const [described, advised] = await Promise.all([
        ask(user, false, code, options.signal),
        options.pedantic ? ask(user, true, code, options.signal) : undefined,
      ]);
      const info = infoSchema.parse(JSON.parse(described.stdout));
      try {
        return toProgram(code, { ...info, warnings: toWarnings((advised ?? described).stderr) });
      } catch (error) {
        throw error instanceof RangeError ? toError(code, "It is nested too deeply.") : error;
      }
    },

    toCpp: async (code: string, signal?: AbortSignal): Promise<string> => (await run(translating, code, signal)).stdout,
  };
}
