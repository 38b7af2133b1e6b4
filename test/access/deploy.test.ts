// The real wrangler, against a mock of the Cloudflare API.

import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../cli/bootstrap/paths.js";
import { saveRecord } from "../../cli/deploy/record.ts";
import { fermiac, fermiacArguments, temporaryFolder } from "../support/product.ts";
import { SECRETS, startLoneWorker } from "./lone-worker.ts";
import { startMockCloudflare } from "./mock-cloudflare.ts";

const folder = temporaryFolder();
const cloudflare = await startMockCloudflare();
const { account } = cloudflare;
afterAll(() => {
  cloudflare.stop();
  rmSync(folder, { recursive: true });
});

const loggedOut = { PATH: process.env.PATH, HOME: folder, CLOUDFLARE_API_BASE_URL: cloudflare.url };
const env = { ...loggedOut, CLOUDFLARE_API_TOKEN: "made-up", CLOUDFLARE_ACCOUNT_ID: "a".repeat(32) };
const deploy = (state, ...args) => fermiac(["deploy", "--state-dir", join(folder, state), ...args], { env });
const recordPath = join(folder, "first/deployments/fermiac.json");

test("--dry-run calls nobody and writes nothing, from a package under node_modules", async () => {
  const installed = join(folder, "node_modules/fermiac");
  for (const part of ["cli", "compute-node", "src", "package.json", "wrangler.toml"])
    cpSync(join(packageRoot, part), join(installed, part), { recursive: true });
  const changeTimes = () => [installed, join(installed, "src")].map((path) => statSync(path).mtimeMs);
  for (const name of readdirSync(join(packageRoot, "node_modules")))
    symlinkSync(join(packageRoot, "node_modules", name), join(folder, "node_modules", name));
  const before = changeTimes();
  const args = fermiacArguments.map((argument) => argument.replace(packageRoot, installed));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...args, "deploy", "--dry-run", "--name", "my-lab", "--state-dir", join(folder, "dry")],
    { env: loggedOut, cwd: installed },
  );
  expect(stdout).toMatch(/env\.BUCKET \(my-lab\)/);
  expect(stdout).toContain("fermiac node --url https://my-lab.YOUR_SUBDOMAIN.workers.dev");
  expect([account.requests, existsSync(join(folder, "dry")), changeTimes()]).toEqual([[], false, before]);
});

test("with no login it says how to get one", async () => {
  const { code, stderr } = await fermiac(["deploy", "--state-dir", join(folder, "first")], { env: loggedOut });
  expect([code, stderr]).toEqual([1, expect.stringContaining("Set CLOUDFLARE_API_TOKEN")]);
});

test("a first deploy makes the bucket and the secrets, and prints what to do next", async () => {
  const { code, stdout, stderr } = await deploy("first");
  expect(code, stderr).toBe(0);
  const { OWNER_KEY, NODE_KEY, ADMIN_KEY, LINK_SECRET } = account.secrets;
  expect(new Set([OWNER_KEY, NODE_KEY, ADMIN_KEY, LINK_SECRET].filter(Boolean)).size).toBe(4);
  expect([...account.buckets]).toEqual(["fermiac"]);
  const [{ migrations, code: bundle, compatibility_flags }] = account.uploads;
  expect(migrations.steps).toEqual([{ new_sqlite_classes: ["Hub", "Auth", "SseStreams"] }]);
  expect(compatibility_flags).toContain("global_fetch_strictly_public");
  expect(bundle).toContain("oauth-protected-resource");
  expect(stdout).toContain("Connector URL  https://fermiac.lab.workers.dev/mcp");
  expect(stdout).toContain(`Owner's key    ${OWNER_KEY}`);
  expect(stdout).toContain(`fermiac node --url https://fermiac.lab.workers.dev --token ${NODE_KEY}`);
  expect(stdout + stderr).not.toMatch(new RegExp(`${ADMIN_KEY}|${LINK_SECRET}`));
  expect(JSON.parse(readFileSync(recordPath, "utf8")).secrets).toEqual(account.secrets);
  expect(statSync(recordPath).mode & 0o777).toBe(0o600);
});

test("a deploy from a machine that lacks the keys leaves them as they are", async () => {
  const before = { ...account.secrets };
  const { code, stdout, stderr } = await deploy("second", "--domain", "mcp.lab.example");
  expect(code, stderr).toBe(0);
  expect([account.secrets, account.uploads.length, account.domains]).toEqual([before, 2, ["mcp.lab.example"]]);
  expect(stdout).toContain("Connector URL  https://mcp.lab.example/mcp");
  expect(stdout).toContain("keeps the keys");
});

test("a rotation that fails is finished by the next deploy, and changes only that key", async () => {
  const before = { ...account.secrets };
  account.failing = /^PUT .*\/scripts\/fermiac$|^POST .*\/versions$/;
  expect(await deploy("first", "--rotate", "owner")).toMatchObject({ code: 1, stderr: expect.stringMatching(/10021/) });
  account.failing = null;
  const { stdout } = await deploy("first");
  expect(account.secrets).toEqual({ ...before, OWNER_KEY: expect.not.stringContaining(before.OWNER_KEY) });
  expect(stdout).toContain(`Owner's key    ${account.secrets.OWNER_KEY}`);
});

test("`fermiac key` finds the admin key of a Worker that was deployed from here, and sends it to no other", async () => {
  const worker = await startLoneWorker();
  onTestFinished(worker.stop);
  const stateDir = join(folder, "third");
  saveRecord(stateDir, "lab", { version: 1, urls: [worker.url], secrets: SECRETS, unsent: [] });
  const create = (url) => fermiac(["key", "create", "ada", "--url", url, "--state-dir", stateDir], { env: loggedOut });
  expect((await create(worker.url)).stdout).toMatch(/^fmc_\w+\n$/);
  expect((await create(cloudflare.url)).stderr).toContain("Give the admin key");
});
