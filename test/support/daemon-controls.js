// Loaded into every Node.js process of a test. In a daemon, it puts chance and time limits in the test's hands.
import { setFlagsFromString } from "node:v8";

/** A time limit of this many seconds also ends when the daemon gets SIGUSR2. */
export const LIMIT_ON_CUE = 7777;

/** The density check chooses its rows and points at random. RANDOM_SEED=2 tries others. */
function seedRandom() {
  setFlagsFromString(`--random-seed=${process.env.RANDOM_SEED ?? 1}`);
  // A context takes its seed when it first draws.
  Math.random();
}

function endLimitsOnCue() {
  const { setTimeout, clearTimeout } = globalThis;
  const limits = new Map();
  globalThis.setTimeout = (end, ms, ...args) => {
    const timer = setTimeout(end, ms, ...args);
    if (ms === LIMIT_ON_CUE * 1000) limits.set(timer, end);
    return timer;
  };
  globalThis.clearTimeout = (timer) => {
    limits.delete(timer);
    clearTimeout(timer);
  };
  process.on("SIGUSR2", () => {
    for (const [timer, end] of limits) {
      globalThis.clearTimeout(timer);
      end();
    }
  });
}

if (process.argv[1]?.endsWith("compute-node/src/main.ts")) {
  seedRandom();
  endLimitsOnCue();
}
