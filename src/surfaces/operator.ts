// What the admin key can do, for the operator's routes and their page alike.
import type { Context } from "hono";
import { z } from "zod";
import { authOf, forgetIdentities } from "../auth/identify.ts";
import { nameSchema, OPERATOR, OWNER } from "../protocol/names.ts";
import type { LabUsage, Usage } from "../protocol/usage.ts";
import { parseArguments } from "../tools/arguments.ts";
import { type App, ask, hubOf } from "./context.ts";

const newKeySchema = z.strictObject({ user: nameSchema, kind: z.enum(["user", "node"]).default("user") });

export async function createKey(c: Context<App>, request: unknown) {
  const { user, kind } = parseArguments("A new key", newKeySchema, request);
  // What was shared with this name before anyone had it, as by a typing mistake, was not meant for its new user.
  if (kind === "user" && !(await authOf(c.env).isKnownUser(user))) await hubOf(c.env).endSharesWith(user);
  return authOf(c.env).createKey(user, kind);
}

export async function revokeKey(c: Context<App>, id: string): Promise<void> {
  await authOf(c.env).revokeKey(id);
  forgetIdentities();
  await hubOf(c.env).disconnectKey(id);
}

async function askAsOperator<Answer>(c: Context<App>, operation: string, args: object): Promise<Answer> {
  const keys = await authOf(c.env).listKeys();
  const withKeys = [OWNER, ...keys.filter(({ kind }) => kind === "user").map(({ user }) => user)];
  return ask<Answer>(c, operation, { withKeys, ...args }, { user: OPERATOR });
}

export const labUsage = (c: Context<App>) => askAsOperator<LabUsage>(c, "usage.lab", {});

/** A limit that `changes` leaves out stays as it is. */
export const setLimits = (c: Context<App>, user: string, changes: unknown) =>
  askAsOperator<Usage>(c, "usage.limit", { user, changes });
