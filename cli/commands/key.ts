import type { Command } from "commander";
import type { KeyListing } from "../../src/protocol/keys.ts";
import { addAdminOptions, askAsAdmin } from "../admin.ts";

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
      console.log(`${"ID".padEnd(10)}${"KIND".padEnd(6)}${"CREATED".padEnd(12)}USER`);
      for (const { id, kind, created_at, user } of keys)
        console.log(`${id}  ${kind}  ${created_at.slice(0, 10)}  ${user}`);
    });

  key
    .command("revoke <id>")
    .description("end a key, and every sign-in made with it")
    .action(async (id: string, _, command: Command) => {
      await askAsAdmin(command, `/keys/${encodeURIComponent(id)}`, { method: "DELETE" });
      console.log(`Revoked ${id}.`);
    });
}
