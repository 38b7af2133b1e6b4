// Finds labels at which the program runs, and tells its own faults from exceptions that the stand-ins cause.
import { programError } from "../engines/host-events.ts";
import type { Probe } from "../engines/types.ts";
import { LOG_LIK, requireEntries } from "../log-lik.ts";
import { changesTo, type Labels, type LabelTable } from "./labels.ts";
import { createSubject, type Subject, withChanges } from "./subject.ts";

export type Trial =
  /** `entries` is log_lik at each draw. */
  | { subject: Subject; entries: Float64Array[] }
  /** An entry that is NaN or +infinity whatever the labels. */
  | { blank: number }
  | { throws: true };

/** `tables` begins with the labels that the probe was given. */
export async function trialRun(
  probe: Probe,
  labels: Labels,
  tables: Iterable<LabelTable>,
  draws: number[],
  rejects: boolean,
): Promise<Trial> {
  const tried: LabelTable[] = [];
  let blank: number | undefined;
  for (const table of tables) {
    const subject = withChanges(createSubject(probe, labels, table), tried.length > 0 ? changesTo(table) : []);
    tried.push(table);
    const [entries = []] = await subject.evaluate([[]], draws);
    if (!entries.every((values) => values !== undefined)) continue;
    requireEntries(entries[0]?.length ?? 0, labels);
    const first = entries.map((values) => values.findIndex((value) => !(value < Infinity))).find((entry) => entry >= 0);
    if (first === undefined) return { subject, entries };
    blank ??= first;
  }
  if (blank !== undefined) return { blank };

  // A message that is the same under every stand-in shows nothing of them, and the real labels would fare no better.
  const cases = tried.map((table) => labels.toCase(changesTo(table)));
  const query = { points: { draws }, outputs: [LOG_LIK] };
  const [message, ...others] = new Set((await probe.evaluate(query, cases)).map(({ error }) => error));
  if (rejects || message === undefined || others.length > 0) return { throws: true };
  const [located] = await probe.evaluate({ ...query, located: true }, cases.slice(0, 1));
  // The fault was the engine's own, and the probe has now moved to another.
  if (located?.error === undefined) return trialRun(probe, labels, tried, draws, rejects);
  throw programError(`log_lik could not be computed: ${located.error}`, "Fix the program. No evaluation was spent.");
}
