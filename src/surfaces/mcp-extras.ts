import {
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  ResourceNotFoundError,
  type Server,
  type ServerCapabilities,
} from "@modelcontextprotocol/server";
import type { Context } from "hono";
import { renderPage } from "../pages/layout.ts";
import { REPORT_URI_TEMPLATE, reportApp } from "../pages/report-app.ts";
import { FermiacError } from "../protocol/errors.ts";
import { type Prompt, prompts } from "../tools/workflow/prompts.ts";
import { type App, listTools, originOf } from "./context.ts";
import { loadReport } from "./workflow-routes.ts";

const APP = { uri: "ui://fermiac/report.html", mimeType: "text/html;profile=mcp-app" };
const REPORT_URI = new RegExp(`^${REPORT_URI_TEMPLATE.replace("{run_id}", "([0-9a-f]{12})")}$`);

export const extraCapabilities: ServerCapabilities = { prompts: {}, resources: {} };

/** False under `--no-stan`. If the Hub cannot say, a client still connects. */
export const offersStan = (c: Context<App>): Promise<boolean> =>
  listTools(c).then(
    (tools) => tools.some(({ name }) => name === "sample"),
    () => true,
  );

function promptText(offered: Prompt[], name: string, args: Record<string, string>): string {
  const refuse = (message: string) => new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  const prompt = offered.find((each) => each.name === name);
  if (!prompt) throw refuse(`There is no prompt ${name}. There are: ${offered.map((each) => each.name).join(", ")}.`);
  const unknown = Object.keys(args).find((key) => !prompt.arguments.some((argument) => argument.name === key));
  if (unknown) throw refuse(`${name} takes no argument ${unknown}.`);
  const missing = prompt.arguments.find((argument) => argument.required && !args[argument.name]);
  if (missing) throw refuse(`${name} needs the argument ${missing.name}.`);
  return prompt.text(args);
}

async function readResource(c: Context<App>, uri: string): Promise<ReadResourceResult["contents"][number]> {
  if (uri === APP.uri) {
    const ui = { prefersBorder: true, csp: { connectDomains: [originOf(c)] } };
    return { ...APP, text: await renderPage(reportApp()), _meta: { ui } };
  }
  const runId = uri.match(REPORT_URI)?.[1];
  if (!runId) throw new ResourceNotFoundError(uri);
  const page = await loadReport(c, c.get("user"), runId, { by: "key" }).catch((error) => {
    throw error instanceof FermiacError ? new ResourceNotFoundError(uri, error.message) : error;
  });
  return { uri, mimeType: "text/html", text: await renderPage(page) };
}

/** Adds prompts and resources. It runs for every request, so it only sets handlers. */
export function addExtras(server: Server, c: Context<App>): void {
  const offered = async () => prompts(await offersStan(c));
  server.setRequestHandler("prompts/list", async () => ({
    prompts: (await offered()).map(({ text: _, ...prompt }) => prompt),
  }));
  server.setRequestHandler("prompts/get", async ({ params }) => {
    const text = promptText(await offered(), params.name, params.arguments ?? {});
    return { messages: [{ role: "user", content: { type: "text", text } }] };
  });
  server.setRequestHandler("resources/list", () => ({
    resources: [{ ...APP, name: "report_app", description: "Shows the result of get_run inside the chat" }],
  }));
  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: [
      { uriTemplate: REPORT_URI_TEMPLATE, name: "report", mimeType: "text/html", description: "A run's report page" },
    ],
  }));
  server.setRequestHandler("resources/read", async ({ params }) => ({ contents: [await readResource(c, params.uri)] }));
}
