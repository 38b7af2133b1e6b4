import { type Context, Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import { errorPage, type Page, pageResponse } from "../pages/layout.ts";
import { FermiacError } from "../protocol/errors.ts";
import type { WriteUpView } from "../tools/reports/view.ts";
import type { Access } from "../tools/workflow/page-links.ts";
import type { HistoryView, ReportView } from "../tools/workflow/views.ts";
import { type App, ask, callOperation } from "./context.ts";
import { httpReply } from "./replies.ts";
import { openSignedLink } from "./signed-links.ts";

export async function loadReport(c: Context<App>, user: string, run_id: string, access: Access): Promise<Page> {
  const report = await ask<ReportView>(c, "workflow.report", { run_id, access }, { user });
  return (await import("../pages/report.ts")).reportPage(report);
}

export async function loadHistory(c: Context<App>, user: string, dataset: string, access: Access): Promise<Page> {
  const history = await ask<HistoryView>(
    c,
    "workflow.history",
    { dataset, before: c.req.query("before"), access },
    { user },
  );
  return (await import("../pages/history.ts")).historyPage(history);
}

const writeUpLoader =
  (form: "page" | "file") => async (c: Context<App>, user: string, report_id: string, access: Access) => {
    const view = await ask<WriteUpView>(c, "reports.view", { report_id, access }, { user });
    return { ...(await import("../pages/write-up.ts")).writeUpPage(view, form), url: view.url };
  };

export const loadWriteUp = writeUpLoader("page");

/** A page that a signed link opens. Its subject is a user's name, a slash, and what to show. */
const linkedPage = (purpose: string, load: typeof loadReport) => async (c: Context<App>) => {
  try {
    const { subject, expires } = await openSignedLink(c, purpose);
    const [user = "", ...shown] = subject.split("/");
    const response = await pageResponse(await load(c, user, shown.join("/"), { by: "link", expires }));
    // The link is the only credential, and the MCP App fetches it from the chat's origin.
    response.headers.set("access-control-allow-origin", "*");
    return response;
  } catch (error) {
    if (!(error instanceof FermiacError)) throw error;
    return errorPage(error, httpReply(c, { result: error.toResult(), isError: true }).status);
  }
};

export const workflowRoutes = new Hono<App>()
  .get("/reports/:token", linkedPage("report", loadReport))
  .get("/histories/:token", linkedPage("history", loadHistory))
  .get("/write-ups/:token", linkedPage("write-up", loadWriteUp))
  .get("/write-ups/:token/report.html", async (c) => {
    const response = await linkedPage("write-up", writeUpLoader("file"))(c);
    if (response.ok) response.headers.set("content-disposition", 'attachment; filename="report.html"');
    return response;
  })
  .get("/v1/runs/:run_id/bundle", requireUser, async (c) =>
    httpReply(c, await callOperation(c, "workflow.bundle", c.req.param())),
  );
