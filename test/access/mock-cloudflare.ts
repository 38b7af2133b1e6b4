// As much of the Cloudflare API as wrangler calls for a deploy. It holds one account with one Worker.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export async function startMockCloudflare() {
  const account = { buckets: new Set(), secrets: {}, uploads: [], domains: [], requests: [], failing: null };
  const missing = (code) => ({ status: 404, code });

  async function upload(body, headers) {
    const form = await new Response(body, { headers }).formData();
    const metadata = JSON.parse(form.get("metadata"));
    if (!metadata.keep_bindings?.includes("secret_text")) account.secrets = {};
    for (const { type, name, text } of metadata.bindings) if (type === "secret_text") account.secrets[name] = text;
    account.uploads.push({ ...metadata, code: await form.get(metadata.main_module).text() });
    return { result: { id: "0".repeat(32), deployment_id: "0".repeat(32), resources: { script: {} } } };
  }

  const ifDeployed = (result) => (account.uploads.length > 0 ? { result } : missing(10007));
  const script = () => ({ id: "fermiac", migration_tag: "v1", last_deployed_from: "wrangler", tags: [] });
  const routes = [
    [/^GET .*\/secrets$/, () => ifDeployed(Object.keys(account.secrets).map((name) => ({ name })))],
    [/^GET .*\/r2\/buckets\//, () => (account.buckets.size > 0 ? { result: {} } : missing(10006))],
    [
      /^POST .*\/r2\/buckets$/,
      (body) => {
        const { name } = JSON.parse(body);
        if (account.buckets.has(name)) return { status: 409, code: 10004 };
        account.buckets.add(name);
        return { result: {} };
      },
    ],
    [/^GET .*\/services\/[^/]+$/, () => ifDeployed({ default_environment: { script: script() } })],
    [/^GET .*\/workers\/scripts$/, () => ({ result: account.uploads.length > 0 ? [script()] : [] })],
    [/^GET .*\/settings$/, () => ifDeployed({ bindings: [] })],
    [/^GET .*\/deployments$/, () => ifDeployed({ deployments: [] })],
    [/^PUT .*\/scripts\/[^/]+$|^POST .*\/versions$/, upload],
    [/^GET .*\/workers\/subdomain$/, () => ({ result: { subdomain: "lab" } })],
    [/^GET .*\/workers\/workers\//, () => ({ result: { subdomain: { url: "https://fermiac.lab.workers.dev" } } })],
    [/\/domains\/changeset$/, () => ({ result: { added: [], removed: [], updated: [], conflicting: [] } })],
    [
      /^PUT .*\/domains\/records$/,
      (body) => {
        account.domains = JSON.parse(body).origins.map(({ hostname }) => hostname);
        return { result: [] };
      },
    ],
    [/./, () => ({ result: {} })],
  ];

  const server = createServer(async (request, response) => {
    const line = `${request.method} ${request.url.split("?")[0]}`;
    account.requests.push(line);
    const body = await buffer(request);
    const answer = account.failing?.test(line)
      ? { status: 400, code: 10021 }
      : await routes.find(([pattern]) => pattern.test(line))[1](body, request.headers);
    const { status = 200, code, result = null } = answer;
    const errors = code ? [{ code, message: "The mock refuses." }] : [];
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: !code, errors, messages: [], result }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { account, url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close() };
}
