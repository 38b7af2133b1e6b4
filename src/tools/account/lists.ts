// What the home page lists. It all comes from the Hub, so it opens with no node online.
import { z } from "zod";
import { uploadNames } from "../../hub/tables/datasets.ts";
import { countEvaluations } from "../../hub/tables/evaluations.ts";
import { listReports } from "../../hub/tables/reports.ts";
import { sharesBy } from "../../hub/tables/shares.ts";
import { describeJob } from "../core/list-jobs.ts";
import { findEntry, resolveEntry, sharedName, visibleNames } from "../datasets/resolve.ts";
import { describeWorkspaces } from "../files/list-files.ts";
import { type Call, defineOperation, type Operation, ok } from "../tool.ts";
import { type ListRequest, listRequestSchema, pageOf, type Slice } from "./paging.ts";

const MOST_JOBS_SEARCHED = 2000;

function describeDataset({ hub, user }: Call, name: string) {
  const { ref, test, profile } = resolveEntry(hub, user, name);
  const { rows, columns } = profile();
  const readers = sharesBy(hub.sql, user).flatMap((share) => (share.name === name ? [share.reader] : []));
  const { owner } = ref;
  return { name, owner, isOwn: owner === user, isStaged: Boolean(test), rows, columns: columns.length, readers };
}
export type ListedDataset = ReturnType<typeof describeDataset>;

function viewDataset(call: Call, name: string) {
  const { hub, user } = call;
  const { ref, profile } = resolveEntry(hub, user, name);
  const { columns: summaries, remarks } = profile();
  const hasHistory = countEvaluations(hub.sql, [user, name]).entries > 0;
  const sharedAs = sharedName({ owner: user, name });
  return { ...describeDataset(call, name), summaries, remarks, notes: ref.notes, hasHistory, sharedAs };
}
export type DatasetView = ReturnType<typeof viewDataset>;

export type ListedWorkspace = ReturnType<typeof describeWorkspaces>[number];

const listOperation = (name: string, list: (request: ListRequest, call: Call) => Slice<unknown>): Operation =>
  defineOperation({ name, input: listRequestSchema, run: (request, call) => ok({ ...list(request, call) }) });

export const listOperations: Operation[] = [
  listOperation("home.datasets", (request, call) => {
    const { hub, user } = call;
    const ownFirst = [...new Set([...uploadNames(hub.sql, user), ...visibleNames(hub, user)])];
    const entries = ownFirst.flatMap((name) => findEntry(hub, user, name) ?? []);
    const { items, next } = pageOf(entries, request, ({ ref, profile }) =>
      [ref.name, ref.notes, ...profile().columns.map(({ name }) => name)].join(" "),
    );
    return { items: items.map(({ ref }) => describeDataset(call, ref.name)), next };
  }),
  listOperation("home.reports", (request, { hub, user }) =>
    pageOf(listReports(hub.sql, user), request, ({ id, title, run_ids }) => `${id} ${title} ${run_ids}`),
  ),
  listOperation("home.workspaces", (request, { hub, user }) =>
    pageOf(describeWorkspaces(hub, user), request, ({ name }) => name),
  ),
  listOperation("home.jobs", (request, { hub, user }) => {
    const latest = hub.jobs.list(user, request.query ? MOST_JOBS_SEARCHED : request.from + request.most + 1);
    return pageOf(latest.map(describeJob), request, ({ job_id, tool, status }) => `${job_id} ${tool} ${status}`);
  }),
  defineOperation({
    name: "home.dataset",
    input: z.strictObject({ dataset: z.string() }),
    run: ({ dataset }, call) => ok(viewDataset(call, dataset)),
  }),
];
