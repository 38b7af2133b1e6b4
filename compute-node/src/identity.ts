import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomHex } from "../../src/protocol/names.ts";

interface Stored {
  version: 1;
  /** The same for as long as the state folder lasts: workspaces and per-row scores are found by it. */
  id: string;
  stoppedBoot: string | null;
}

export function loadIdentity(folder: string) {
  const path = join(folder, "identity.json");
  const save = (stored: Stored) => {
    writeFileSync(`${path}.part`, JSON.stringify(stored), { flush: true });
    renameSync(`${path}.part`, path);
  };
  if (!existsSync(path)) save({ version: 1, id: `node_${randomHex(12)}`, stoppedBoot: null });
  const stored: Stored = JSON.parse(readFileSync(path, "utf8"));
  const boot = randomHex(16);
  return { ...stored, boot, recordStop: () => save({ ...stored, stoppedBoot: boot }) };
}
