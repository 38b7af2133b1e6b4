// What the pages and the operator's commands ask about users' use and limits.
import { z } from "zod";
import type { HubServices } from "../../hub/services.ts";
import {
  knownNodes,
  knownUsers,
  loadAccount,
  nodeUsageOf,
  saveLastUse,
  saveLimits,
  saveNodeUsage,
} from "../../hub/tables/accounts.ts";
import { uploadNames } from "../../hub/tables/datasets.ts";
import { unfinishedJobs } from "../../hub/tables/jobs.ts";
import { runTotals } from "../../hub/tables/runs.ts";
import { measureStorage, sendAllowances, storageOf } from "../../hub/user-limits.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { nameSchema } from "../../protocol/names.ts";
import { didYouMean } from "../../protocol/suggest.ts";
import {
  type LabUsage,
  type NodeLoad,
  reportUsageQuestion,
  type Usage,
  userLimitsSchema,
} from "../../protocol/usage.ts";
import { answer, defineOperation, type Operation, ok } from "../tool.ts";

const NOTE_USE_EVERY_MS = 60_000;
const NOTE_USE_AFTER_MS = 20;

/**
 * Returns a function that records a user's last call. A write costs more than a quick call, so it is made after the
 * reply, and at most once a minute.
 */
export function createLastUseRecorder(sql: SqlStorage): (user: string) => void {
  const notedAt = new Map<string, number>();
  return (user) => {
    const now = Date.now();
    if (now - (notedAt.get(user) ?? 0) < NOTE_USE_EVERY_MS) return;
    notedAt.set(user, now);
    setTimeout(() => saveLastUse(sql, user, now), NOTE_USE_AFTER_MS);
  };
}

function usageOf({ sql, jobs }: HubServices, user: string): Usage {
  const { limits, usedAt } = loadAccount(sql, user);
  return {
    user,
    ...storageOf(sql, user),
    datasets: uploadNames(sql, user).length,
    runs: runTotals(sql, user).count,
    running_jobs: jobs.list(user, 0).length,
    compute_seconds: Math.round(nodeUsageOf(sql, user).seconds * 10) / 10,
    last_used_at: usedAt === null ? null : new Date(usedAt).toISOString(),
    limits,
  };
}

async function currentUsage(hub: HubServices, user: string): Promise<Usage> {
  if (!loadAccount(hub.sql, user).isMeasured) await measureStorage(hub, user);
  return usageOf(hub, user);
}

function nodeLoads({ sql, nodes }: HubServices): NodeLoad[] {
  const online = new Set(nodes.online().map(({ id }) => id));
  const jobs = unfinishedJobs(sql);
  return knownNodes(sql).map(({ connected_at, ...node }) => ({
    ...node,
    online: online.has(node.id),
    running_jobs: jobs.filter(({ nodeId }) => nodeId === node.id).length,
    connected_at: new Date(connected_at).toISOString(),
  }));
}

/** The Hub knows nothing of keys, so the operator's calls bring the users who have one. */
const withKeys = z.array(z.string());
const everyone = (sql: SqlStorage, keyHolders: string[]) => [...new Set([...keyHolders, ...knownUsers(sql)])].sort();

export const usageOperations: Operation[] = [
  defineOperation({
    name: "usage.own",
    input: z.strictObject({}),
    run: async (_, { hub, user }) => ok({ ...(await currentUsage(hub, user)) }),
  }),
  defineOperation({
    name: "usage.lab",
    input: z.strictObject({ withKeys }),
    async run(args, { hub }) {
      const users = await Promise.all(everyone(hub.sql, args.withKeys).map((user) => currentUsage(hub, user)));
      return ok({ users, nodes: nodeLoads(hub) } satisfies LabUsage);
    },
  }),
  defineOperation({
    name: "usage.limit",
    input: z.strictObject({ withKeys, user: nameSchema, changes: userLimitsSchema.partial() }),
    async run({ user, changes, ...args }, { hub }) {
      const users = everyone(hub.sql, args.withKeys);
      if (!users.includes(user)) {
        const message = `There is no user ${user}.${didYouMean(user, users)}`;
        throw new FermiacError("user_not_found", message, "A user exists once a key has been made for them.");
      }
      saveLimits(hub.sql, user, { ...loadAccount(hub.sql, user).limits, ...changes });
      await measureStorage(hub, user);
      sendAllowances(hub);
      return ok({ ...usageOf(hub, user) });
    },
  }),
];

export const reportUsage = answer(reportUsageQuestion, (report, { sql }, node) => {
  saveNodeUsage(sql, node, report);
  return null;
});
