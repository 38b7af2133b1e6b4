import { defineConfig } from "vitest/config";

export default defineConfig({
  // One worker more than CI has cores, since many tests wait for other processes.
  test: {
    // Engine checks would compile every program that a test fits. Their own test sets a short delay.
    env: { FERMIAC_CHECK_DELAY_MS: "3600000" },
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
  },
});
