// What a host process says as it runs, and why it failed. `native/events.hpp` is the other end.
import { z } from "zod";
import { FermiacError } from "../../../../src/protocol/errors.ts";

/** Of a process that prints without end, the start and the end are kept. */
const KEPT_CHARACTERS = 250_000;
const KEPT_WARNINGS = 20;
const RECORD_SEPARATOR = "\x1e";

const adaptationSchema = z.object({
  stepSize: z.number().optional(),
  inverseMetric: z.array(z.number()).optional(),
  point: z.array(z.number()),
});

const eventSchema = z
  .object({
    log: z.string(),
    /** From 1, through warm-up and sampling. */
    iteration: z.number(),
    generatingError: z.string(),
    adaptation: adaptationSchema,
    distantPoint: z.array(z.number()),
    warning: z.string(),
    failure: z.enum(["stopped", "no_start", "disk_full", "too_wide", "diverged", "stuck", "sampler_broke"]),
    message: z.string(),
  })
  .partial();
type HostEvent = z.infer<typeof eventSchema>;

function parseEvent(text: string): HostEvent {
  try {
    return eventSchema.parse(JSON.parse(text));
  } catch {
    return { log: `${text}\n` };
  }
}

export type HostEvents = ReturnType<typeof createHostEvents>;

export function createHostEvents(onIteration: (iteration: number) => void = () => {}) {
  /** The last value of each field. */
  const latest: HostEvent = {};
  const warnings = new Set<string>();
  let [head, tail, dropped] = ["", "", 0];
  /** An event whose end is yet to come. */
  let unfinished: string | undefined;

  function log(text: string): void {
    if (head.length < KEPT_CHARACTERS) {
      head += text;
      return;
    }
    dropped += Math.max(0, tail.length + text.length - KEPT_CHARACTERS);
    tail = (tail + text).slice(-KEPT_CHARACTERS);
  }

  function receive(event: HostEvent): void {
    Object.assign(latest, event);
    if (event.log) log(event.log);
    if (event.failure && event.message) log(`\n${event.message}\n`);
    if (event.warning?.trim()) warnings.add(event.warning);
    if (warnings.size > KEPT_WARNINGS) warnings.delete(warnings.values().next().value as string);
    if (event.iteration) onIteration(event.iteration);
  }

  return {
    latest,
    warnings,
    /** Takes the process's output, in pieces of any size. */
    add(output: string): void {
      for (let at = 0; at < output.length; ) {
        const found = output.indexOf(unfinished === undefined ? RECORD_SEPARATOR : "\n", at);
        const text = output.slice(at, found < 0 ? undefined : found);
        if (unfinished === undefined) log(text);
        else unfinished += text;
        if (found < 0) return;
        if (unfinished !== undefined) receive(parseEvent(unfinished));
        unfinished = unfinished === undefined ? "" : undefined;
        at = found + 1;
      }
    },
    text: (): string => `${head}${dropped > 0 ? `\n[${dropped} characters left out]\n` : ""}${tail}`,
  };
}

/** Stan prefixes an exception's text once for each function that it passes through. */
export const plainMessage = (message: string): string => message.replaceAll("Exception: ", "").trim();

/** Stan's message about a program, with its place in the source as fields. */
export function programError(message: string, hint: string): FermiacError {
  const place = /\(in 'model\.stan', line (\d+), column (\d+)/.exec(message);
  const details = place ? { line: Number(place[1]), column: Number(place[2]) } : {};
  return new FermiacError("sampling_failed", plainMessage(message).slice(0, 2000), hint, details);
}

/** Why a process ended badly. */
export function explainFailure({ latest, text }: HostEvents, code: number | null): FermiacError {
  if (code === null || code > 128) {
    const hint = "Look for endless recursion, an integer division by zero or a very large variable.";
    return programError(`The sampler crashed${code ? ` with signal ${code - 128}` : ""}.`, hint);
  }
  const cause = (latest.message ?? text().slice(-500)).trim();
  if (latest.failure === "disk_full") {
    return new FermiacError("disk_full", "The node's disk is full.", "Delete runs, or ask the operator to free space.");
  }
  if (latest.failure === "sampler_broke") return programError(cause, 'Set config.sampler to "auto" or "stan".');
  if (latest.failure === "no_start") {
    const hint =
      "Give each parameter the bounds that its uses need, check that the data is possible, or set config.inits.";
    return programError(`Stan found no starting point: ${cause}`, hint);
  }
  return programError(`Stan stopped: ${cause}`, "Fix the program or its data. The log has the whole output.");
}
