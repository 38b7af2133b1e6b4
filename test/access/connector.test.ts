// What ChatGPT or Claude does with a URL, against a Worker and a node that share no network but one cable.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readlinkSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setDefaultCACertificates } from "node:tls";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { typeScriptArguments } from "../../cli/bootstrap/launch.js";
import { program } from "../stan/fixtures.ts";
import { hasChromium, launchChromium } from "../support/browser.ts";
import { connectAs, fermiacArguments, temporaryFolder } from "../support/product.ts";
import { canMakeNamespaces, createNamespaces, startTunnel, WORKER_ADDRESS } from "./namespaces.ts";

const canRun = process.env.CI || (hasChromium && canMakeNamespaces);

/** Resolves with the process and the first thing that it prints. */
async function startIn([command, ...enter], args, stop) {
  const child = spawn(command, [...enter, process.execPath, ...args], { stdio: ["pipe", "pipe", "inherit", "ipc"] });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    stop(child);
    await exited;
  });
  const [output] = await Promise.race([once(child.stdout, "data"), exited.then(() => expect.unreachable(args.join()))]);
  return { network: readlinkSync(`/proc/${child.pid}/ns/net`), output: String(output) };
}

async function deployApart() {
  const folder = temporaryFolder();
  const { inWorker, inNode, close } = await createNamespaces();
  const socketPath = join(folder, "worker.sock");
  const tunnel = await startTunnel(folder, socketPath);
  onTestFinished(() => {
    tunnel.close();
    close();
    rmSync(folder, { recursive: true });
  });
  setDefaultCACertificates([tunnel.certificate]);

  const workerArguments = [...typeScriptArguments("test/access/namespaced-worker.ts"), join(folder, "w"), socketPath];
  const worker = await startIn(inWorker, workerArguments, (child) => child.stdin.end());
  const { port, adminKey } = JSON.parse(worker.output);
  const admin = connectAs(tunnel.url, adminKey);
  const createKey = async (user, kind) =>
    (await admin.fetch("/admin/keys", { method: "POST", body: JSON.stringify({ user, kind }) })).json();

  const link = ["--url", `http://${WORKER_ADDRESS}:${port}`, "--token", (await createKey("lab", "node")).key];
  const nodeArguments = [...fermiacArguments, "node", ...link, "--state-dir", join(folder, "n")];
  const node = await startIn(inNode, nodeArguments, (child) => child.kill());
  expect(new Set([worker.network, node.network, readlinkSync("/proc/self/ns/net")]).size).toBe(3);
  return { url: tunnel.url, admin, userKey: await createKey("ada", "user") };
}

/** An app's side of OAuth: somewhere to keep what it is given, and a callback on this computer. */
async function startApp(page) {
  const callback = createServer((_, response) => response.end("Connected.")).listen(0, "127.0.0.1");
  onTestFinished(() => void callback.close());
  await once(callback, "listening");
  const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;
  const kept = {};
  const keeping = (name) => ({
    [name]: () => kept[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => Object.assign(kept, { [name]: value }),
  });
  return Object.assign(
    { redirectUrl, clientMetadata: { client_name: "Field notebook", redirect_uris: [redirectUrl] } },
    { redirectToAuthorization: (url) => page.goto(url.href) },
    ...["clientInformation", "tokens", "codeVerifier", "discoveryState"].map(keeping),
  );
}

test.skipIf(!canRun)("a client that knows only the URL gets to a fit (needs Chromium and ip)", async () => {
  const [{ url, admin, userKey }, browser] = await Promise.all([deployApart(), launchChromium()]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  const violations = [];
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && violations.push(message.text()));
  const authProvider = await startApp(page);
  const newTransport = () => new StreamableHTTPClientTransport(new URL("/mcp", url), { authProvider });
  const newClient = () => new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });

  const first = newTransport();
  await expect(newClient().connect(first)).rejects.toThrow(UnauthorizedError);
  expect(await page.getByRole("heading").innerText()).toBe("Allow Field notebook to use Fermiac?");
  expect(await page.locator("dl").innerText()).toContain(authProvider.redirectUrl);
  await page.getByLabel("Your Fermiac key").fill("not my key");
  await page.keyboard.press("Enter");
  expect(await page.getByRole("alert").innerText()).toContain("not a valid user key");
  await page.getByLabel("Your Fermiac key").fill(userKey.key);
  await page.getByRole("button", { name: "Allow" }).click();
  await page.waitForURL(`${authProvider.redirectUrl}?*`);
  await first.finishAuth(new URL(page.url()).searchParams);
  expect(violations).toEqual([]);

  const client = newClient();
  await client.connect(newTransport());
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  let fit = await call("fit_and_evaluate", { stan_code: program(), dataset: "benchmarks/regression_1d" });
  while (fit.status === "running") fit = await call("wait_job", { job_id: fit.job_id });
  expect(fit).toMatchObject({ converged: true, nlpd: expect.any(Number), density_check: { status: "passed" } });
  await page.goto(fit.report_url);
  expect([new URL(page.url()).origin, await page.locator("main").innerText()]).toEqual([
    url,
    expect.stringContaining(fit.run_id),
  ]);

  const stale = authProvider.tokens();
  authProvider.saveTokens({ ...stale, access_token: "expired" });
  expect(await call("list_jobs", {})).toMatchObject({ status: "ok" });
  expect(authProvider.tokens().refresh_token).not.toBe(stale.refresh_token);

  await admin.fetch(`/admin/keys/${userKey.id}`, { method: "DELETE" });
  await expect(call("list_jobs", {})).rejects.toThrow();
});
