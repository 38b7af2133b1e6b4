import { Hono } from "hono";
import { allowTrustedOrigins } from "./auth/origins.ts";
import type { Env } from "./env.ts";
import { FermiacError } from "./protocol/errors.ts";
import { retryingBucket } from "./storage/retrying-bucket.ts";
import { adminRoutes } from "./surfaces/admin-routes.ts";
import type { App } from "./surfaces/context.ts";
import { datasetRoutes } from "./surfaces/dataset-routes.ts";
import { fileRoutes } from "./surfaces/file-routes.ts";
import { explainFullDisk } from "./surfaces/full-disk.ts";
import { homeRoutes } from "./surfaces/home/routes.ts";
import { mcpRoutes } from "./surfaces/mcp-routes.ts";
import { nodeRoutes } from "./surfaces/node-routes.ts";
import { oauthRoutes } from "./surfaces/oauth-routes.ts";
import { pythonRoutes } from "./surfaces/python-routes.ts";
import { httpError } from "./surfaces/replies.ts";
import { restRoutes } from "./surfaces/rest-routes.ts";
import { sseRoutes } from "./surfaces/sse-routes.ts";
import { drainRefusedBody } from "./surfaces/unread-body.ts";
import { workflowRoutes } from "./surfaces/workflow-routes.ts";
import { workspaceFileRoutes } from "./surfaces/workspace-file-routes.ts";

export { Auth } from "./auth/auth.ts";
export { Hub } from "./hub.ts";
export { SseStreams } from "./surfaces/sse-streams.ts";

function serve(...parts: Hono<App>[]): ExportedHandler<Env> {
  const app = new Hono<App>({ strict: false }).onError(httpError).notFound((c) => {
    const message = `There is no route ${c.req.method} ${c.req.path.slice(0, 200)}.`;
    return httpError(new FermiacError("not_found", message, "MCP is at /mcp, and /openapi.json lists the rest."), c);
  });
  app.use(drainRefusedBody, allowTrustedOrigins, explainFullDisk);
  for (const part of parts) app.route("/", part);
  // Only `fetch` is exported: every other function of an entry point could be called over RPC.
  return {
    fetch: (request, env, context) => app.fetch(request, { ...env, BUCKET: retryingBucket(env.BUCKET) }, context),
  };
}

/** What a local Worker serves on `--upload-port`. */
export const Uploads = serve(datasetRoutes, workspaceFileRoutes);

export default serve(
  mcpRoutes,
  sseRoutes,
  oauthRoutes,
  restRoutes,
  pythonRoutes,
  workspaceFileRoutes,
  datasetRoutes,
  workflowRoutes,
  fileRoutes,
  homeRoutes,
  adminRoutes,
  nodeRoutes,
);
