import type { Command } from "commander";
import type { KeyListing } from "../../src/protocol/keys.ts";
import { addAdminOptions, askAsAdmin, printTable } from "../admin.ts";

export function register(program: Command): void {
  const key = addAdminOptions(program.command("key"))
    .description("manage the keys of users and nodes")
    .configureHelp({ showGlobalOptions: true });

  key
    .command("create <user>")
    .description("make a key and print it; it cannot be shown again")
    .option("--node", "a key for a compute node")
    .action(async (user: string, { node }: { node?: boolean }, command: Command) => {
      const body = JSON.stringify({ user, kind: node ? "node" : "user" });
      console.log((await askAsAdmin<{ key: string }>(command, "/keys", { method: "POST", body })).key);
    });

  key
    .command("list")
    .description("list the keys that `key create` made")
    .action(async (_, command: Command) => {
      const { keys } = await askAsAdmin<{ keys: KeyListing[] }>(command, "/keys");
      const rows = keys.map(({ id, kind, created_at, user }) => [id, kind, created_at.slice(0, 10), user]);
      printTable([["ID", "KIND", "CREATED", "USER"], ...rows]);
    });

  key
    .command("revoke <id>")
    .description("end a key, every sign-in made with it, and its user's links")
    .action(async (id: string, _, command: Command) => {
      await askAsAdmin(command, `/keys/${encodeURIComponent(id)}`, { method: "DELETE" });
      console.log(`Revoked ${id}.`);
    });
}
