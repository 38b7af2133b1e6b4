import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { nodeSettings } from "../../cli/local/node-settings.ts";

/** Real settings for node parts that a test uses with no Worker. */
export async function settingsIn(folder, flags = {}) {
  const datasetsDir = join(folder, "datasets");
  mkdirSync(datasetsDir, { recursive: true });
  return { ...(await nodeSettings({ stateDir: join(folder, "state"), datasetsDir, ...flags })), url: "", token: "" };
}
