// A fresh checkout has no record of how long each file takes, and a long file that starts last leaves cores idle.
import { BaseSequencer } from "vitest/node";

const LONG = /faults\/|engines\/|manual\/|core\/package|access\/deploy|python\/limits|stan\/|pages\./;

function turnOf({ moduleId }) {
  if (moduleId.endsWith(".unit.test.ts")) return 2;
  return LONG.test(moduleId) ? 0 : 1;
}

export class LongestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => turnOf(a) - turnOf(b));
  }
}
