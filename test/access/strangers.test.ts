// Every route and every tool, tried by someone who should get nothing from it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { CoreHeaders, HOST_CAPNP_CONNECT } from "miniflare";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { program, QUICK } from "../stan/fixtures.ts";
import { startProduct } from "../support/product.ts";
import { createApp, send } from "./oauth-app.ts";

// The routers are loaded only to be listed.
vi.mock("cloudflare:workers", () => ({ DurableObject: class {} }));
const routers = Object.values(import.meta.glob("../../src/surfaces/*-routes.ts", { eager: true }))
  .flatMap(Object.values)
  .filter((exported) => exported.routes);
const ROUTES = [
  ...new Set(
    routers
      .flatMap(({ routes }) => routes)
      .filter(({ path }) => !path.endsWith("*"))
      .map(({ method, path }) => `${method === "ALL" ? "DELETE" : method} ${path.replace(/\{.*?\}/g, "")}`),
  ),
];

const OPEN = /^\w+ \/(health$|\.well-known\/|authorize$|oauth\/)/;
const keyedRoutes = ROUTES.filter((route) => !OPEN.test(route) && !route.includes(":token"));
const kindOf = (route) => route.match(/ \/(admin|node)\//)?.[1] ?? "user";

/** In everything that the owner makes. */
const MARK = "marmalade";
const STAGED = "benchmarks/regression_1d";
const UPLOAD = "_uploaded/private";

let product = null;
let second = null;
let owned = null;

const ask = (route, headers = {}, values = {}, body = undefined) => {
  const [method, path] = route.split(" ");
  return send(product.url + path.replace(/:(\w+)/g, (_, name) => values[name] ?? "x"), { method, headers, body });
};
const bearer = (key) => ({ authorization: `Bearer ${key}` });

beforeAll(async () => {
  product = await startProduct();
  second = await product.addUser("second");
  const made = async (name, args) => {
    const { isError, structuredContent } = await product.callRaw(name, args);
    expect(isError, JSON.stringify(structuredContent)).toBe(false);
    return structuredContent;
  };
  await made("upload_dataset", { name: "private", csv: `${MARK},y\n1,2\n3,4\n`, dataset_md: MARK });
  await made("execute_python", { code: `secret = "${MARK}"; open("${MARK}.txt", "w").write(secret)` });
  const { object_id } = await made("call_function", { function: "io.StringIO", args: [MARK] });
  const fit = { stan_code: `// ${MARK}\n${program()}`, dataset: STAGED, config: QUICK, notes: MARK };
  const run = await made("fit_and_evaluate", fit);
  const transfer = JSON.stringify({ name: "big", size: 4, sha256: "0".repeat(64) });
  const { upload_id } = await (await product.fetch("/uploads", { method: "POST", body: transfer })).json();
  const { report_id } = await made("write_report", { title: MARK, markdown: MARK, run_ids: [run.run_id] });
  owned = { report_id, object_id, run, upload_id, job_id: (await made("list_jobs")).jobs[0].job_id };
});
afterAll(() => product?.stop());

describe("a stranger", () => {
  test("is refused on every route that is not meant to be open", async () => {
    expect(keyedRoutes).toEqual(expect.arrayContaining(["POST /mcp", "GET /sse", "POST /execute", "PUT /node/object"]));
    const keys = { user: product.key, admin: product.adminKey, node: await product.createKey("lab", "node") };
    const { access_token } = await (await createApp(product.url)).signIn(product.key);
    for (const route of keyedRoutes) {
      const { [kindOf(route)]: right, ...others } = keys;
      const wrong = [`${right}x`, "a:b:c", ...Object.values(others), ...(right === keys.user ? [] : [access_token])];
      for (const headers of [{}, { authorization: right }, { cookie: `key=${right}` }, ...wrong.map(bearer)])
        expect((await ask(route, headers)).status, route).toBe(401);
      const foreign = [{ origin: "https://evil.example" }, { origin: "null" }, { host: "evil.example" }];
      for (const headers of foreign)
        expect((await ask(route, { ...bearer(right), ...headers })).status, route).toBe(403);
    }
  });

  test("is refused on every route that a link opens, and for every tool", async () => {
    for (const route of ROUTES.filter((each) => each.includes(":token")))
      expect((await ask(route)).status, route).toBe(403);
    for (const { name } of (await (await product.mcp()).listTools()).tools)
      expect((await ask("POST /v1/tools/:name", {}, { name })).status).toBe(401);
  });

  test("cannot read answers from a foreign page, as a page on this computer can", async () => {
    const allowed = async (origin) =>
      (await ask("OPTIONS /mcp", { origin, "access-control-request-method": "POST" })).headers[
        "access-control-allow-origin"
      ];
    expect(await allowed("http://localhost:6274")).toBe("http://localhost:6274");
    for (const origin of ["http://localhost.evil.example", "https://claude.ai.evil.example", "null"])
      expect(await allowed(origin)).toBeUndefined();
  });
});

describe("Miniflare's development features", () => {
  async function startListener() {
    const listener = { connections: 0, address: "" };
    const server = createServer((socket) => {
      listener.connections += 1;
      socket.destroy();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    return Object.assign(listener, { address: `127.0.0.1:${server.address().port}` });
  }

  test("have no route on the public port", async () => {
    const source = readFileSync(join(import.meta.dirname, "../../node_modules/miniflare/dist/src/index.js"), "utf8");
    const paths = new Set(source.match(/(?<=")\/(cdn-cgi|core)\/[\w/-]+/g));
    expect(paths).toContain("/cdn-cgi/local/explorer");
    for (const path of paths) {
      for (const method of ["GET", "POST"])
        expect((await ask(`${method} ${path}`)).json(), path).toMatchObject({ code: "not_found" });
    }
  });

  test("have no header that changes an answer", async () => {
    const listener = await startListener();
    const route = "GET /.well-known/oauth-protected-resource";
    const plain = (await ask(route)).text;
    for (const name of Object.values(CoreHeaders)) {
      const value = name === CoreHeaders.CF_BLOB ? '{"clientIp": "x"}' : `http://${listener.address}/health`;
      expect((await ask(route, { [name]: value })).text, name).toBe(plain);
    }
    expect(listener.connections).toBe(0);
  });

  test("open no RPC session", async () => {
    const attempt = request(product.url, { method: "CONNECT", path: HOST_CAPNP_CONNECT }).end();
    const [response, socket] = await once(attempt, "connect").catch(() => []);
    socket?.destroy();
    expect(response?.statusCode).not.toBe(200);
  });

  test("do not let a client's metadata URL lead into this machine", async () => {
    const listener = await startListener();
    const app = await createApp(product.url, { clientId: `https://${listener.address}/client.json` });
    expect([(await app.openPage()).status, listener.connections]).toEqual([400, 0]);
  });
});

describe("a second user", () => {
  /** For each tool, calls that aim at the owner's things, with the error that each must get, if any. */
  function attempts({ report_id, object_id, job_id, run: { run_id, samples_path } }) {
    const stan_code = program();
    const [noDataset, noRun] = ["unknown_dataset", "unknown_run"];
    const look = `import os; print([name for _, _, names in os.walk("${product.stateDir}") for name in names], os.listdir())`;
    return {
      get_capabilities: [[{}]],
      list_jobs: [[{}]],
      wait_job: [[{ job_id }, "unknown_job"]],
      cancel_job: [[{ job_id }, "unknown_job"]],
      list_datasets: [[{}]],
      get_data_summary: [UPLOAD, "_users/owner/private", "../_uploaded/private"].map((dataset) => [{ dataset }, /./]),
      get_upload_instructions: [[{ name: "private" }]],
      delete_data: [
        [{ dataset: UPLOAD }, noDataset],
        [{ run_id }, noRun],
        [{ report_id }, "report_not_found"],
        [{ dataset: STAGED }, /./],
      ],
      search: [[{ query: MARK }], [{ query: run_id.slice(0, 8) }]],
      fetch: [UPLOAD, run_id, report_id].map((id) => [{ id }, /^unknown_|not_found$/]),
      write_report: [[{ title: "Theirs", markdown: "", run_ids: [run_id] }, noRun]],
      check_model: [[{ stan_code, dataset: UPLOAD }, noDataset]],
      sample: [[{ stan_code, dataset: UPLOAD }, noDataset]],
      fit_and_evaluate: [[{ stan_code, dataset: UPLOAD }, noDataset]],
      get_run: [[{ run_id }, noRun]],
      get_run_history: [[{ dataset: STAGED }]],
      compare_runs: [[{ run_ids: [run_id, "0".repeat(12)] }, noRun]],
      check_priors: [[{ run_id }, noRun]],
      check_predictions: [[{ run_id }, noRun]],
      effects: [[{ run_id, variable: "mu", over: "x" }, noRun]],
      predict: [[{ run_id, data: {} }, noRun]],
      execute_python: [
        [{ code: look }],
        ...[
          "secret",
          `${object_id}.getvalue()`,
          `open("${samples_path}/model.stan").read()`,
          `load_dataset("${UPLOAD}")`,
          `load_run("${run_id}")`,
        ].map((code) => [{ code }, /./]),
      ],
      analyze_imports: [[{ code: "secret" }]],
      get_available_libraries: [[{}]],
      inspect_library: [[{ library: "io" }]],
      call_function: [[{ function: "builtins.print", args: [object_id] }, /./]],
      call_object_method: [[{ object_id, method: "getvalue" }, /./]],
      list_objects: [[{}]],
      release_objects: [[{ object_ids: [object_id] }, null]],
      reset_environment: [[{}]],
      list_runs: [[{}], [{ query: MARK }]],
      share_dataset: [[{ dataset: UPLOAD, users: ["second"] }, noDataset]],
      list_files: [[{}], [{ path: "../../../owner/workspaces/default" }, /./]],
      upload_file: [[{ path: `../../../owner/workspaces/default/${MARK}.txt`, text: "changed" }, /./]],
      export_notebook: [[{}]],
      install_packages: [[{ packages: ["../../owner/workspaces/default"] }, /./]],
      upload_dataset: [[{ name: "private", csv: "a,y\n5,6\n" }]],
    };
  }

  test("gets nothing of the owner's from any route", async () => {
    const { run_id } = owned.run;
    const values = { dataset: UPLOAD, run_id, id: owned.upload_id, part: "1" };
    const routes = keyedRoutes.filter((route) => kindOf(route) === "user" && /:(dataset|run_id|id)\b/.test(route));
    expect(routes.length).toBeGreaterThanOrEqual(4);
    for (const route of routes) {
      const body = route.startsWith("GET") ? undefined : "{  }";
      expect((await ask(route, bearer(second.key), values, body)).status, route).toBe(404);
    }
    for (const route of ["POST /execute", "POST /execute/stream"])
      expect((await ask(route, bearer(second.key), {}, '{"code": "secret"}')).text).toContain("NameError");
    const report = { uri: `fermiac://runs/${run_id}/report` };
    expect((await (await product.mcp()).readResource(report)).contents[0].text).toContain(MARK);
    await expect((await second.mcp()).readResource(report)).rejects.toThrow();
  });

  test("gets nothing of the owner's from any tool, and changes nothing", async () => {
    const table = attempts(owned);
    const { tools } = await (await second.mcp()).listTools();
    expect(Object.keys(table).sort()).toEqual(tools.map(({ name }) => name).sort());
    const ids = [owned.run.run_id, owned.job_id, owned.object_id];
    for (const [name, calls] of Object.entries(table)) {
      for (const [args, refusal] of calls) {
        const { isError, structuredContent: result } = await second.callRaw(name, args);
        const about = `${name} ${JSON.stringify(args)}: ${JSON.stringify(result)}`;
        if (refusal) expect(isError && (result.code ?? result.execution_status), about).toMatch(refusal);
        else if (refusal === undefined) expect(isError, about).toBe(false);
        const unasked = [MARK, "model.stan", ...ids].filter((text) => !JSON.stringify(args).includes(text));
        for (const text of unasked) expect(JSON.stringify(result), about).not.toContain(text);
      }
    }
    expect((await second.call("search", { query: MARK })).results).toEqual([]);
    const code = `secret, ${owned.object_id}.getvalue(), load_dataset("${UPLOAD}").columns[0]`;
    expect((await product.call("execute_python", { code })).result).toBe(`('${MARK}', '${MARK}', '${MARK}')`);
    expect(await product.call("get_run", { run_id: owned.run.run_id })).toMatchObject({ nlpd: owned.run.nlpd });
  });
});
