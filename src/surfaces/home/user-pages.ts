// The pages of a signed-in user.
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { datasetPage, type ShareForm } from "../../pages/home/dataset.ts";
import { confirmPage, messagePage, refusalNotice } from "../../pages/home/forms.ts";
import { buttons, type Link, sizeText } from "../../pages/home/frame.ts";
import { listPage } from "../../pages/home/list.ts";
import { connectSteps, overviewPage } from "../../pages/home/overview.ts";
import { deleteLink, fileRow } from "../../pages/home/rows.ts";
import { count, type Page } from "../../pages/layout.ts";
import type { StoredDataset } from "../../protocol/datasets.ts";
import { errorResultSchema, FermiacError } from "../../protocol/errors.ts";
import { HOME_PATHS, withQuery } from "../../protocol/home-paths.ts";
import type { Usage } from "../../protocol/usage.ts";
import type { FileEntry } from "../../protocol/workspace-files.ts";
import type { DatasetView } from "../../tools/account/lists.ts";
import type { RunList } from "../../tools/search/list-runs.ts";
import { type App, ask, callOperation, hubOf, originOf } from "../context.ts";
import { serveObject } from "../file-routes.ts";
import { loadHistory, loadReport, loadWriteUp } from "../workflow-routes.ts";
import { CONFIRMATIONS } from "./confirmations.ts";
import { type HomeList, LISTS } from "./lists.ts";
import { listRequestOf, otherPages } from "./paging.ts";
import { formOf, noSuchPage, redirectWithNotice, sessionOf, show } from "./signed-in.ts";

const ROWS_IN_OVERVIEW = 5;

export async function showOverview(c: Context<App>): Promise<Response> {
  const { query } = listRequestOf(c);
  const section = async ({ name, title, load }: HomeList) => {
    const { items } = await load(c, { query, from: 0, most: ROWS_IN_OVERVIEW });
    return { title, href: withQuery(HOME_PATHS.list(name), { q: query }), rows: items.slice(0, ROWS_IN_OVERVIEW) };
  };
  const [usage, nodes, sections] = await Promise.all([
    ask<Usage>(c, "usage.own"),
    hubOf(c.env).countNodes(),
    Promise.all(LISTS.map(section)),
  ]);
  // The operator's datasets are listed for everyone.
  const isNew =
    !query && usage.datasets === 0 && sections.every(({ title, rows }) => title === "Datasets" || rows.length === 0);
  return show(c, overviewPage({ usage, sections, query, origin: originOf(c), isNodeOnline: nodes > 0, isNew }));
}

async function showList(c: Context<App>, { name, title, empty, links, load }: HomeList): Promise<Response> {
  const [request, dataset] = [listRequestOf(c), name === "runs" ? c.req.query("dataset") : undefined];
  const { items, next } = await load(c, request);
  const search = { label: `Search ${title.toLowerCase()}`, query: request.query, kept: { dataset } };
  const pages = otherPages(c, next);
  return show(
    c,
    listPage({ title: dataset ? `${title} on ${dataset}` : title, links, search, rows: items, empty, ...pages }),
  );
}

async function showDataset(c: Context<App>, dataset: string, form?: Partial<ShareForm>, status?: number) {
  const [view, runs] = await Promise.all([
    ask<DatasetView>(c, "home.dataset", { dataset }),
    ask<RunList>(c, "list_runs", { dataset }),
  ]);
  return show(c, datasetPage(view, runs, { ...form, formToken: sessionOf(c).formToken }), status);
}

async function share(c: Context<App>, dataset: string): Promise<Response> {
  const { users: typed = "" } = await formOf(c);
  try {
    await ask(c, "share_dataset", { dataset, users: typed.split(/[\s,;]+/).filter(Boolean) });
    return redirectWithNotice(c, HOME_PATHS.dataset(dataset), "saved");
  } catch (error) {
    if (!(error instanceof FermiacError && error.code === "invalid_arguments")) throw error;
    const refusal = {
      message: "Nothing was changed.",
      hint: "Give up to 200 user names, each of letters, digits, _ and -.",
    };
    return showDataset(c, dataset, { typed, refusal }, 400);
  }
}

const withLinks = (page: Page, links: Link[]): Page => ({ ...page, body: html`${buttons(links)}${page.body}` });

async function showRun(c: Context<App>, run_id: string): Promise<Response> {
  const { result, isError } = await callOperation(c, "get_run", { run_id });
  const remove = deleteLink("run", { run_id });
  if (isError) {
    const failure = errorResultSchema.parse(result);
    if (!failure.logs_url) throw FermiacError.from(failure);
    const page = messagePage(
      `Run ${run_id} failed`,
      html`<pre class="text">${failure.message}</pre><p>${failure.hint}</p>`,
    );
    return show(c, withLinks(page, [{ label: "Log", href: String(failure.logs_url) }, remove]));
  }
  const links = [
    ...(result.dataset ? [{ label: "Dataset", href: HOME_PATHS.dataset(String(result.dataset)) }] : []),
    { label: "Link for others, for 7 days", href: String(result.report_url) },
    remove,
  ];
  return show(c, withLinks(await loadReport(c, c.get("user"), run_id, { by: "sign-in" }), links));
}

async function showWriteUp(c: Context<App>, report_id: string): Promise<Response> {
  const { url, ...page } = await loadWriteUp(c, c.get("user"), report_id, { by: "sign-in" });
  const links = [{ label: "Link for others, for 7 days", href: url }, deleteLink("report", { report_id })];
  return show(c, withLinks(page, links));
}

async function showJob(c: Context<App>, job_id: string): Promise<Response> {
  const { result, isError } = await callOperation(c, "wait_job", { job_id }, { waitMs: 0 });
  if (result.code === "unknown_job") throw FermiacError.from(errorResultSchema.parse(result));
  if (typeof result.run_id === "string" && "logs_url" in result) return c.redirect(HOME_PATHS.run(result.run_id), 303);
  const failure = isError ? errorResultSchema.safeParse(result).data : undefined;
  const content = html`${refusalNotice(failure)}<pre class="text">${JSON.stringify(result, null, 2)}</pre>`;
  return show(c, messagePage(`The result of ${job_id}`, content));
}

interface FileList {
  files: (FileEntry & { url: string })[];
  total_files?: number;
  total_bytes?: number;
  next?: number;
}

async function showWorkspace(c: Context<App>, workspace: string): Promise<Response> {
  const { query, from } = listRequestOf(c);
  const args = { workspace, offset: from, contains: query };
  const {
    files = [],
    total_files,
    total_bytes = 0,
    next,
  } = await ask<Partial<FileList>>(c, "list_files", args, { waitMs: 10_000 });
  const isOnline = total_files !== undefined;
  const upload: Link = { label: "Upload files", href: HOME_PATHS.upload({ workspace }), tone: "primary" };
  const notebook: Link = { label: "Download as a notebook", href: `${HOME_PATHS.workspace(workspace)}/notebook` };
  const page = listPage({
    title: `Workspace ${workspace}`,
    intro: total_files ? `${count(total_files, "file")}, ${sizeText(total_bytes)}` : undefined,
    links: isOnline ? [upload, notebook, deleteLink("workspace", { workspace })] : [],
    search: { label: "Search file names", query: isOnline ? query : "" },
    rows: files.map((file) => fileRow(workspace, file)),
    empty: isOnline
      ? "It has no files."
      : "The computer that holds it is offline. Its files are kept there, and will be listed when it is back.",
    ...otherPages(c, next),
  });
  return show(c, page);
}

/** The upload pages are the ones that an assistant hands out. They are served on this origin too. */
async function openUploadPage(c: Context<App>): Promise<Response> {
  const { name, workspace } = c.req.query();
  const { upload_page } = await (workspace
    ? ask(c, "upload_file", { workspace })
    : ask(c, "get_upload_instructions", { name }));
  return c.redirect(new URL(String(upload_page)).pathname, 303);
}

function confirmationOf(c: Context<App>) {
  const confirmation = CONFIRMATIONS.get(c.req.param("action") ?? "");
  if (confirmation) return { ...confirmation, subject: c.req.query() };
  throw noSuchPage();
}

export const userPages = new Hono<App>()
  .get("/connect", (c) => show(c, messagePage("Connect an app", connectSteps(originOf(c)))))
  .get("/upload", openUploadPage)
  .get("/runs/:id", (c) => showRun(c, c.req.param("id")))
  .get("/reports/:id", (c) => showWriteUp(c, c.req.param("id")))
  .get("/jobs/:id", (c) => showJob(c, c.req.param("id")))
  .get("/workspaces/:name", (c) => showWorkspace(c, c.req.param("name")))
  .get("/workspaces/:name/notebook", async (c) => {
    const { url } = await ask(c, "export_notebook", { workspace: c.req.param("name") });
    return c.redirect(String(url), 303);
  })
  .get("/datasets/:name{.+}", (c) => showDataset(c, c.req.param("name")))
  .post("/datasets/:name{.+}", (c) => share(c, c.req.param("name")))
  .get("/history/:name{.+}", async (c) => {
    const dataset = c.req.param("name");
    const page = await loadHistory(c, c.get("user"), dataset, { by: "sign-in" });
    return show(c, withLinks(page, [{ label: "Dataset", href: HOME_PATHS.dataset(dataset) }]));
  })
  .get("/download/:name{.+}", async (c) => {
    const { ref, profile } = await ask<StoredDataset>(c, "stored_dataset", { dataset: c.req.param("name") });
    const response = await serveObject(c, ref.key, `${ref.name.replace(/.*\//, "")}.${profile.format}`);
    // An upload is kept as it was sent, in whatever encoding it had.
    if (response.headers.get("content-type")?.startsWith("text/csv")) response.headers.set("content-type", "text/csv");
    return response;
  })
  .get("/confirm/:action", async (c) => {
    const { question, back, subject } = confirmationOf(c);
    return show(c, confirmPage(await question(subject, c), back(subject), sessionOf(c).formToken));
  })
  .post("/confirm/:action", async (c) => {
    const { perform, back, done, subject } = confirmationOf(c);
    await perform(subject, c);
    return redirectWithNotice(c, back(subject), done);
  });

for (const list of LISTS) userPages.get(`/${list.name}`, (c) => showList(c, list));
