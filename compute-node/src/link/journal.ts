// Results of durable jobs, kept on disk until the Hub acknowledges them.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { JobHeader, Outcome } from "../../../src/protocol/messages.ts";

export interface Finished {
  header: JobHeader;
  outcome: Outcome;
}

export function createJournal(folder: string) {
  const pathOf = (id: string) => join(folder, `${id}.v1.json`);
  return {
    read: (): Finished[] =>
      readdirSync(folder)
        .filter((name) => name.endsWith(".v1.json"))
        .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8"))),

    async write(finished: Finished): Promise<void> {
      const path = pathOf(finished.header.id);
      await writeFile(`${path}.part`, JSON.stringify(finished), { flush: true });
      await rename(`${path}.part`, path);
    },

    remove: (id: string): void => rmSync(pathOf(id), { force: true }),
  };
}
