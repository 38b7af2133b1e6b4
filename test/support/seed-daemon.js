// The density check chooses its rows and points at random, so that no program can foresee them. Loaded into every
// Node.js process of a test, this makes a daemon choose the same ones in each run. RANDOM_SEED=2 tries others.
import { setFlagsFromString } from "node:v8";

if (process.argv[1]?.endsWith("compute-node/src/main.ts")) {
  // Each context takes its seed when it first draws.
  setFlagsFromString(`--random-seed=${process.env.RANDOM_SEED ?? 1}`);
  Math.random();
}
