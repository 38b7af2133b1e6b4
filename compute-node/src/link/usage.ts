// Tells the Hub how long each user's jobs have run on this node, and how much they keep on it.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { reportUsageQuestion } from "../../../src/protocol/usage.ts";
import { diskBytes } from "../sandbox/disk-bytes.ts";
import type { ComputeNode } from "../service.ts";

const LEAST_PAUSE_MS = 2000;
/** Measuring a large folder takes at most a twentieth of the time. */
const PAUSE_FACTOR = 20;

interface Tally {
  seconds: number;
  isStale: boolean;
  isReporting: boolean;
}

export function createUsageReporter({ folders, hub, log }: Pick<ComputeNode, "folders" | "hub" | "log">, boot: string) {
  const tallies = new Map<string, Tally>();

  async function keepReporting(user: string, tally: Tally): Promise<void> {
    tally.isReporting = true;
    while (tally.isStale) {
      tally.isStale = false;
      const started = performance.now();
      const bytes = await diskBytes([folders.kept(user)]);
      const pause = Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - started));
      await hub.ask(reportUsageQuestion, { user, boot, bytes, seconds: tally.seconds });
      await sleep(pause, undefined, { ref: false });
    }
  }

  /** Call it when a job of the user's has ended. */
  function add(user: string, seconds: number): void {
    const tally = tallies.get(user) ?? { seconds: 0, isStale: true, isReporting: false };
    tallies.set(user, Object.assign(tally, { seconds: tally.seconds + seconds, isStale: true }));
    if (tally.isReporting) return;
    keepReporting(user, tally)
      .catch((err) => log.debug({ err }, "usage not reported"))
      .finally(() => Object.assign(tally, { isReporting: false }));
  }

  /** Reports every user once, to count the files that were there before the node started. */
  function reportEveryone(): void {
    for (const user of readdirSync(folders.state("users"))) add(user, 0);
  }

  return { add, reportEveryone };
}
