import type { Command } from "commander";
import type { KeyListing } from "../../src/protocol/keys.ts";
import { withClient } from "../connect.ts";
import { deployedSecrets } from "../deploy/record.ts";
import { type ClientOptions, stateDirOption, urlOption } from "../options.ts";

function ask<Answer>(command: Command, path: string, init?: RequestInit): Promise<Answer> {
  const options = command.optsWithGlobals<ClientOptions>();
  const given = options.token ?? process.env.FERMIAC_ADMIN_KEY;
  const token = given ?? (options.url && deployedSecrets(options.stateDir, options.url)?.ADMIN_KEY);
  return withClient({ ...options, token }, (client) => client.json<Answer>(`/admin/keys${path}`, init), "admin");
}

export function register(program: Command): void {
  const key = program
    .command("key")
    .description("manage the keys of users and nodes")
    .configureHelp({ showGlobalOptions: true })
    .addOption(urlOption("the server (default: the local one, started if need be)"))
    .option("--token <key>", "the admin key (default: FERMIAC_ADMIN_KEY, or the one in the state folder)")
    .addOption(stateDirOption());

  key
    .command("create <user>")
    .description("make a key and print it; it cannot be shown again")
    .option("--node", "a key for a compute node")
    .action(async (user: string, { node }: { node?: boolean }, command: Command) => {
      const body = JSON.stringify({ user, kind: node ? "node" : "user" });
      console.log((await ask<{ key: string }>(command, "", { method: "POST", body })).key);
    });

  key
    .command("list")
    .description("list the keys that `key create` made")
    .action(async (_, command: Command) => {
      const { keys } = await ask<{ keys: KeyListing[] }>(command, "");
      console.log(`${"ID".padEnd(10)}${"KIND".padEnd(6)}${"CREATED".padEnd(12)}USER`);
      for (const { id, kind, created_at, user } of keys)
        console.log(`${id}  ${kind}  ${created_at.slice(0, 10)}  ${user}`);
    });

  key
    .command("revoke <id>")
    .description("end a key, and every sign-in made with it")
    .action(async (id: string, _, command: Command) => {
      await ask(command, `/${encodeURIComponent(id)}`, { method: "DELETE" });
      console.log(`Revoked ${id}.`);
    });
}
