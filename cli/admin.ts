// What the commands that use the admin key have in common.
import type { Command } from "commander";
import { formatBytes } from "../src/protocol/limits.ts";
import { formatDuration } from "../src/protocol/sizes.ts";
import type { Usage } from "../src/protocol/usage.ts";
import { withClient } from "./connect.ts";
import { deployedSecrets } from "./deploy/record.ts";
import { type ClientOptions, stateDirOption, urlOption } from "./options.ts";

export const addAdminOptions = (command: Command): Command =>
  command
    .addOption(urlOption("the server (default: the local one, started if need be)"))
    .option("--token <key>", "the admin key (default: FERMIAC_ADMIN_KEY, or the one in the state folder)")
    .addOption(stateDirOption());

export function askAsAdmin<Answer>(command: Command, path: string, init?: RequestInit): Promise<Answer> {
  const options = command.optsWithGlobals<ClientOptions>();
  const given = options.token ?? process.env.FERMIAC_ADMIN_KEY;
  const token = given ?? (options.url && deployedSecrets(options.stateDir, options.url)?.ADMIN_KEY);
  return withClient({ ...options, token }, (client) => client.json<Answer>(`/admin${path}`, init), "admin");
}

/** The first row holds the headings. */
export function printTable(rows: (string | number)[][]): void {
  const widthOf = (column: number) => Math.max(...rows.map((row) => String(row[column]).length));
  for (const row of rows)
    console.log(
      row
        .map((cell, at) => String(cell).padEnd(widthOf(at)))
        .join("  ")
        .trimEnd(),
    );
}

export function printUsage(users: Usage[]): void {
  const limit = (bytes: number | null) => (bytes === null ? "none" : formatBytes(bytes));
  printTable([
    [
      "USER",
      "STORAGE",
      "UPLOADS",
      "RUNS",
      "COMPUTE",
      "JOBS",
      "LAST USE (UTC)",
      "MAX STORAGE",
      "MAX MEMORY",
      "MAX CORES",
    ],
    ...users.map(({ user, limits, last_used_at, ...used }) => [
      user,
      formatBytes(used.storage_bytes),
      used.datasets,
      used.runs,
      formatDuration(used.compute_seconds),
      used.running_jobs,
      last_used_at?.slice(0, 16).replace("T", " ") ?? "never",
      limit(limits.storage_bytes),
      limit(limits.memory_bytes),
      limits.cores ?? "none",
    ]),
  ]);
}
