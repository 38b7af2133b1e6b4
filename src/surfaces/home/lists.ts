// The kinds of thing that a user has. Each entry here gets a tab, a page, and a part of the overview and its search.
import type { Context } from "hono";
import { authOf } from "../../auth/identify.ts";
import type { Link } from "../../pages/home/frame.ts";
import type { Row } from "../../pages/home/list.ts";
import { appRow, datasetRow, jobRow, reportRow, runRow, workspaceRow } from "../../pages/home/rows.ts";
import { HOME_PATHS } from "../../protocol/home-paths.ts";
import { type ListRequest, pageOf, type Slice } from "../../tools/account/paging.ts";
import type { RunList } from "../../tools/search/list-runs.ts";
import { type App, ask } from "../context.ts";

export interface HomeList {
  /** Its address is /home/NAME. */
  name: string;
  title: string;
  /** What the page says when there is nothing to list. */
  empty: string;
  links?: Link[];
  load(c: Context<App>, request: ListRequest): Promise<Slice<Row>>;
}

/** For an operation that takes a `ListRequest` and answers with a `Slice`. */
const fromOperation =
  <Item>(operation: string, rowOf: (item: Item) => Row): HomeList["load"] =>
  async (c, request) => {
    const { items, next } = await ask<Slice<Item>>(c, operation, request);
    return { items: items.map(rowOf), next };
  };

export const LISTS: HomeList[] = [
  {
    name: "runs",
    title: "Runs",
    empty: "Each model that your assistant fits will be listed here.",
    async load(c, { query, from }) {
      const args = { query, before: from || undefined, dataset: c.req.query("dataset") };
      const { runs, next } = await ask<RunList>(c, "list_runs", args);
      return { items: runs.map(runRow), next: next ?? undefined };
    },
  },
  {
    name: "reports",
    title: "Reports",
    empty: "Each report that your assistant writes will be listed here.",
    load: fromOperation("home.reports", reportRow),
  },
  {
    name: "datasets",
    title: "Datasets",
    empty: "Upload a table, such as a CSV or Excel file, and your assistant can work on it.",
    links: [{ label: "Upload a dataset", href: HOME_PATHS.upload(), tone: "primary" }],
    load: fromOperation("home.datasets", datasetRow),
  },
  {
    name: "workspaces",
    title: "Workspaces",
    empty: "A workspace holds the files and variables of your assistant's Python. You have none yet.",
    links: [{ label: "Upload files", href: HOME_PATHS.upload({ workspace: "default" }), tone: "primary" }],
    load: fromOperation("home.workspaces", workspaceRow),
  },
  {
    name: "jobs",
    title: "Jobs",
    empty: "Work that is running, or ended in the last seven days, will be listed here.",
    load: fromOperation("home.jobs", jobRow),
  },
  {
    name: "apps",
    title: "Apps",
    empty: "No app has signed in as you. An app that was given your key itself is not listed.",
    links: [{ label: "Connect an app", href: HOME_PATHS.connect, tone: "primary" }],
    async load(c, request) {
      const { items, next } = pageOf(
        await authOf(c.env).listApps(c.get("user")),
        request,
        ({ name, host }) => `${name} ${host}`,
      );
      return { items: items.map(appRow), next };
    },
  },
];
