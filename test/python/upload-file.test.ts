import { rmSync } from "node:fs";
import { Response as WorkerResponse } from "miniflare";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startBareWorker } from "../datasets/worker.ts";
import { hasChromium, launchChromium } from "../support/browser.ts";
import { startNode } from "../support/cluster.ts";
import { eventually } from "../support/product.ts";
import { download } from "./support.ts";

const CONTENT = Buffer.from([0, 255, 13, 10, 26]);

const chatFiles = ({ url }) =>
  url.endsWith("/good") ? new WorkerResponse(CONTENT) : new WorkerResponse(null, { status: 403 });
const worker = await startBareWorker({ outboundService: chatFiles });
const node = await startNode(worker.url, await worker.createKey("node", "node"), { args: ["--no-stan"] });
afterAll(async () => {
  await Promise.all([node.stop(), worker.stop()]);
  rmSync(node.stateDir, { recursive: true });
});

async function filesIn(workspace) {
  const { files } = await worker.call("list_files", { workspace });
  return Object.fromEntries(await Promise.all(files.map(async ({ path, url }) => [path, await download(url)])));
}

test("a chat attachment is saved under the path given, or its own name", async () => {
  const attach = (path, route = "good", file_name = "scan.bin") =>
    worker.call("upload_file", {
      path,
      file: { download_url: `https://files.oaiusercontent.com/${route}`, file_id: "1", file_name },
    });
  for (const path of ["named.bin", "in/", ""]) expect(await attach(path)).toMatchObject({ status: "ok", bytes: 5 });
  expect((await attach("named.bin", "expired")).code).toBe("invalid_attachment");
  expect((await attach("", "good", "..")).code).toBe("invalid_path");
  expect(await filesIn("default")).toEqual({ "named.bin": CONTENT, "in/scan.bin": CONTENT, "scan.bin": CONTENT });
  expect((await worker.call("upload_file", { text: "no name" })).code).toBe("invalid_arguments");
});

test("an upload link writes only where it was made for", async () => {
  const linkTo = async (path) => (await worker.call("upload_file", { path, workspace: "linked" })).upload_page;
  const put = async (url) => (await fetch(url, { method: "PUT", body: CONTENT })).status;
  const [file, folder] = [await linkTo("one.bin"), await linkTo("in/")];
  const statuses = [];
  for (const url of [file, `${file}/other.bin`, `${folder}/two.bin`, `${folder}/..%2Fout.bin`, `${file}x`])
    statuses.push(await put(url));
  expect(statuses).toEqual([200, 200, 200, 400, 403]);
  expect(Object.keys(await filesIn("linked"))).toEqual(["one.bin", "in/two.bin"]);
});

test.skipIf(!hasChromium)("the page sends the chosen files (needs Chromium)", async () => {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto((await worker.call("upload_file", { workspace: "dropped" })).upload_page);
  const files = { "<img src=x onerror=alert(1)> é#.txt": CONTENT, empty: Buffer.alloc(0) };
  await page.setInputFiles(
    "#file",
    Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: "text/plain" })),
  );
  await page.click("button");
  await page.getByText("Uploaded empty").waitFor();
  expect(await page.textContent("#status")).toContain("Uploaded <img src=x onerror=alert(1)> é#.txt (5 bytes)");
  expect(await filesIn("dropped")).toEqual(files);
});

test("with the node offline, workspaces are still listed, and a file is refused", async () => {
  await node.stop();
  await eventually(async () => (await (await worker.fetch("/health")).json()).nodes === 0);
  const listing = await worker.call("list_files");
  expect(listing.note).toContain("offline");
  expect(listing.workspaces).toContainEqual({
    name: "linked",
    has_variables: false,
    online: false,
    used_at: expect.any(String),
  });
  expect((await worker.call("upload_file", { path: "a", text: "a" })).code).toBe("no_node");
});
