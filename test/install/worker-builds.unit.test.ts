import { mkdirSync, mkdtempSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { removeUnusedBuilds } from "../../cli/local/worker-build.ts";

test("builds of the Worker go once they have not been started for a week", () => {
  const folder = mkdtempSync(join(tmpdir(), "builds-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, days] of Object.entries({ recent: 6, old: 8 })) {
    const usedAt = new Date(Date.now() - days * 86_400_000);
    mkdirSync(join(folder, name, "modules"), { recursive: true });
    utimesSync(join(folder, name), usedAt, usedAt);
  }
  removeUnusedBuilds(folder);
  expect(readdirSync(folder)).toEqual(["recent"]);
});
