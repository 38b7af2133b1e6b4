import { defineConfig } from "vitest/config";
import { LongestFirst } from "./test/support/order.ts";

/** These run nodes as users do. In the rest a node starts no Python ahead of need, which saves a fifth of the CPU. */
const WARMED_UP = [
  "test/access/strangers.test.ts",
  "test/core/package.test.ts",
  "test/libraries/packages.test.ts",
  "test/manual/commands.test.ts",
  "test/python/{cells,workspace}.test.ts",
  "test/stan/main-job.test.ts",
];

/** It ends a test that hangs. No test that works may come near it, however busy the machine is. */
const HUNG_MS = 600_000;

export default defineConfig({
  test: {
    env: {
      // Engine checks would compile every program that a test fits. Their own test sets a short delay.
      FERMIAC_CHECK_DELAY_MS: "3600000",
      NODE_OPTIONS: `--import=${new URL("test/support/daemon-controls.js", import.meta.url)}`,
    },
    testTimeout: HUNG_MS,
    hookTimeout: HUNG_MS,
    expect: { poll: { timeout: HUNG_MS / 3 } },
    // More workers than CI has cores, since many tests wait for other processes or for a timer.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    projects: [
      { extends: true, test: { name: "warm", include: WARMED_UP } },
      {
        extends: true,
        test: { name: "lean", include: ["test/**/*.test.ts"], exclude: WARMED_UP, env: { FERMIAC_WARM_UP: "0" } },
      },
    ],
  },
});
