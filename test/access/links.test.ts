import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createLinks, LINK_LIFETIME_SECONDS } from "../../src/storage/links.ts";
import { SECRETS, startLoneWorker } from "./lone-worker.ts";

const links = createLinks(SECRETS.LINK_SECRET);
const FOLDER = "users/owner/runs/0123456789ab/";
const CONTENT = "<script>alert(1)</script>0123456789";
const seeded = { seed: 1, numRuns: 60 };

let worker = null;
let bucket = null;
beforeAll(async () => {
  worker = await startLoneWorker();
  bucket = await worker.bucket();
});
afterAll(() => worker?.stop());

async function linkTo(name) {
  await bucket.put(FOLDER + name, CONTENT, { httpMetadata: { contentType: "text/html" } });
  return links.file(FOLDER + name);
}
const open = (path, headers) => fetch(worker.url + path, { headers });

test("any range gives exactly those bytes", async () => {
  const link = await linkTo("draws.csv");
  const size = CONTENT.length;
  const position = fc.nat(size + 5);
  const ranges = fc.oneof(
    fc.tuple(position, position).map(([first, more]) => [`${first}-${first + more}`, first, first + more + 1]),
    position.map((first) => [`${first}-`, first, size]),
    position.map((count) => [`-${count}`, Math.max(0, size - count), size]),
  );
  const property = fc.asyncProperty(ranges, async ([range, start, end]) => {
    const response = await open(link, { range: `bytes=${range}` });
    const part = CONTENT.slice(start, end);
    expect([response.status, response.headers.get("content-range"), await response.text()]).toEqual(
      part ? [206, `bytes ${start}-${start + part.length - 1}/${size}`, part] : [416, `bytes */${size}`, ""],
    );
  });
  await fc.assert(property, seeded);
});

test("a range of another version, or one that is not understood, gives the whole file", async () => {
  const link = await linkTo("draws.csv");
  const head = await fetch(worker.url + link, { method: "HEAD" });
  expect(head.headers.get("content-length")).toBe(String(CONTENT.length));
  expect((await open(link, { range: "bytes=2-", "if-range": head.headers.get("etag") })).status).toBe(206);
  for (const headers of [{ range: "bytes=2-", "if-range": '"old"' }, { range: "bytes=0-1,4-5" }, { range: "rows=1" }])
    expect(await (await open(link, headers)).text()).toBe(CONTENT);
});

test.each(["a.html", "a.HTM", "a.svg", "a.xml", "a.xhtml", "a.js", "a.pdf", "a.png.html", "html"])(
  "%s is only ever a download",
  async (name) => {
    const { headers } = await open(await linkTo(name));
    expect(headers.get("content-type")).toBe("application/octet-stream");
    expect(headers.get("content-disposition")).toMatch(/^attachment;/);
  },
);

test("what a browser does show can run nothing, whatever it holds", async () => {
  for (const name of ["a.png", "a.txt", "a.json"]) {
    const { headers } = await open(await linkTo(name));
    expect(headers.get("content-disposition")).toMatch(/^inline;/);
    expect(headers.get("x-content-type-options")).toBe("nosniff");
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none';.* sandbox$/);
  }
});

test.each(['a "b"; c.txt', "100%25 é 表.txt", "a\r\nset-cookie: b", "what?#.txt", "back\\slash"])(
  "the name %j stays a name",
  async (name) => {
    const response = await open(await linkTo(name));
    expect(await response.text()).toBe(CONTENT);
    expect(decodeURIComponent(response.headers.get("content-disposition").split("UTF-8''")[1])).toBe(name);
  },
);

test("a link with any character changed is refused", async () => {
  const paths = [await linkTo("draws.csv"), links.archive(FOLDER), links.report("owner", "0123456789ab")];
  const property = fc.asyncProperty(fc.constantFrom(...paths), fc.nat(), async (path, pick) => {
    const start = path.indexOf("/", 1) + 1;
    const at = start + (pick % (path.length - start));
    fc.pre(path[at] !== "/");
    expect((await open(path.slice(0, at) + (path[at] === "A" ? "B" : "A") + path.slice(at + 1))).status).toBe(403);
  });
  await fc.assert(property, { ...seeded, numRuns: 150 });
});

test("a token opens nothing of another kind, or of another server", async () => {
  const folderAsFile = links.sign("file", FOLDER);
  const paths = [
    `/archives/${folderAsFile}/0123456789ab.zip`,
    `/upload/${links.sign("report", "owner/0123456789ab")}`,
    createLinks("another secret").file(`${FOLDER}draws.csv`),
  ];
  for (const path of paths) expect((await open(path)).status).toBe(403);
});

test("revoking a key ends the links that its user had, and no others", async () => {
  const [{ id }, node] = [await worker.createKey("leaver"), await worker.createKey("leaver", "node")];
  const [own, plot] = ["users/leaver/runs/0123456789ab/", "expiring/2999-01-01/leaver/a/plot.png"];
  for (const key of [`${own}a.csv`, plot]) await bucket.put(key, CONTENT);
  const linksOfUser = () => [
    ...[links.file(`${own}a.csv`), links.file(plot), links.archive(own), links.history("leaver", "any")],
    links.file(`${FOLDER}draws.csv`, "leaver"),
    `/upload/${links.sign("upload", "leaver/0123/")}`,
    `/workspace-upload/${links.sign("workspace-upload", "leaver/default/")}`,
  ];
  const statuses = (paths) => Promise.all(paths.map(async (path) => (await open(path)).status));
  const [earlier, ofAnother] = [linksOfUser(), await linkTo("draws.csv")];
  const file = `/workspace-file/${links.sign("workspace-file", "leaver/default/a.txt")}/a.txt`;
  await worker.revokeKey(node.id);
  expect(await statuses(earlier)).toEqual(earlier.map(() => 200));

  await worker.revokeKey(id);
  expect(await statuses(earlier)).toEqual(earlier.map(() => 403));
  expect(await (await open(file)).json()).toMatchObject({ code: "link_expired" });
  expect(await statuses([ofAnother, ...linksOfUser()])).toEqual([200, ...earlier.map(() => 200)]);
});

test("a link to a deleted file says so, and every link expires", async () => {
  expect(await (await open(links.file(`${FOLDER}gone.csv`))).json()).toMatchObject({ code: "not_found" });
  const paths = [await linkTo("draws.csv"), links.archive(FOLDER)];
  await worker.advance(LINK_LIFETIME_SECONDS - 60);
  for (const path of paths) expect((await open(path)).status).toBe(200);
  await worker.advance(62);
  for (const path of paths) expect(await (await open(path)).json()).toMatchObject({ code: "link_expired" });
});
