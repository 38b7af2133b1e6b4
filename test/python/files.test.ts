import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Fermiac, getFile, putFile } from "../../cli/client/index.ts";
import { eventually, startProduct, temporaryFolder } from "../support/product.ts";
import { download, run, succeed } from "./support.ts";

const product = await startProduct({ args: ["--max-disk", "200MB"] });
const local = temporaryFolder();
afterAll(async () => {
  await product.stop();
  rmSync(local, { recursive: true });
});

const route = (path, workspace = "default") => `/v1/workspaces/${workspace}/files/${path}`;
const put = (path, body, workspace) => product.fetch(route(path, workspace), { method: "PUT", body, duplex: "half" });
const remove = (path, workspace) => product.fetch(route(path, workspace), { method: "DELETE" });
const textAt = async (path, workspace) => (await product.fetch(route(path, workspace))).text();
const outcome = async (response) => [response.status, (await response.json()).code];
const pathsIn = async (args) => (await product.call("list_files", args)).files.map(({ path }) => path);
const kept = (...parts) => join(product.stateDir, "node/users/owner", ...parts);
const partialSizes = () =>
  readdirSync(kept("incoming/default")).map((name) => statSync(kept("incoming/default", name)).size);

/** Sends the start of a body, and drops the connection once the node has it. */
async function breakOff(path, headers, bytes) {
  const sending = request(product.url + path, {
    method: "PUT",
    headers: { authorization: `Bearer ${product.key}`, ...headers },
  });
  sending.on("error", () => {}).write(bytes);
  await eventually(() => partialSizes().includes(bytes.length));
  sending.destroy();
  await eventually(async () => (await product.call("list_jobs")).jobs.every(({ status }) => status !== "running"));
}

describe("a file", () => {
  test("goes in as raw bytes, is read by code, and comes out whole or by range", async () => {
    const bytes = randomBytes(3_000_000);
    const path = "raw/a b#é?%.bin";
    const encoded = path.split("/").map(encodeURIComponent).join("/");
    const result = await (await put(encoded, bytes)).json();
    expect(result).toMatchObject({ status: "ok", path, bytes: bytes.length, workspace_created: true });
    const read = await succeed(product, `open(${JSON.stringify(path)}, "rb").read()[-4:].hex()`);
    expect(read).toMatchObject({ result: `'${bytes.subarray(-4).toString("hex")}'`, files: [] });
    expect((await download(result.url)).equals(bytes)).toBe(true);
    const part = await product.fetch(route(encoded), { headers: { range: "bytes=10-19" } });
    expect([part.status, Buffer.from(await part.arrayBuffer())]).toEqual([206, bytes.subarray(10, 20)]);
    const head = await product.fetch(route(encoded), { method: "HEAD" });
    expect(head.headers.get("content-length")).toBe("3000000");
  });

  test("may be empty, of unknown length, or a module that code then imports", async () => {
    expect((await (await put("empty", "")).json()).bytes).toBe(0);
    expect(await textAt("empty")).toBe("");
    expect((await (await put("tools.py", new Blob(["answer", " = 42"]).stream())).json()).bytes).toBe(11);
    expect(await succeed(product, "import tools; tools.answer")).toMatchObject({ result: "42", files: [] });
  });

  test("is never served as a page", async () => {
    const { url } = await product.call("upload_file", { path: "page.html", text: "<script>é</script>" });
    const response = await fetch(url);
    expect([response.headers.get("content-type"), await response.text()]).toEqual([
      "application/octet-stream",
      "<script>é</script>",
    ]);
    expect((await fetch(url.replace("page.html", "tools.py"))).status).toBe(403);
  });

  test("belongs to its user", async () => {
    const other = await product.addUser("other");
    expect((await other.fetch(route("tools.py"))).status).toBe(404);
    expect(await other.call("list_files")).toMatchObject({ files: [], workspaces: [] });
    for (const method of ["GET", "PUT", "DELETE"])
      expect((await fetch(product.url + route("tools.py"), { method })).status).toBe(401);
  });

  test("never leaves the workspace, by its path or through a link", async () => {
    mkdirSync(join(local, "outside"));
    writeFileSync(join(local, "outside/secret"), "secret");
    await succeed(
      product,
      `import os; os.symlink("${local}/outside", "door"); os.symlink("${local}/outside/secret", "key")
os.makedirs("box"); os.symlink("${local}/outside", "box/door"); os.mkfifo("pipe")`,
    );
    for (const path of ["..%2Fx", "a%2F..%2F..%2Fx", "%2Fetc%2Fx", "door/secret", "door/new/x", ".fermiac/x", "a%00"]) {
      for (const method of ["GET", "PUT", "DELETE"])
        expect(await outcome(await product.fetch(route(path), { method })), `${method} ${path}`).toEqual([
          400,
          "invalid_path",
        ]);
    }
    for (const path of ["key", "pipe", "box"])
      expect(await outcome(await product.fetch(route(path)))).toEqual([400, "invalid_path"]);
    expect((await product.call("list_files", { path: "door" })).code).toBe("invalid_path");
    expect((await pathsIn()).join()).not.toMatch(/secret|key|pipe/);
    expect((await put("key", "mine")).status).toBe(200);
    for (const path of ["door", "box"]) expect((await remove(path)).status).toBe(200);
    expect([readdirSync(join(local, "outside")), readFileSync(join(local, "outside/secret"), "utf8")]).toEqual([
      ["secret"],
      "secret",
    ]);
    expect(await outcome(await remove("box"))).toEqual([404, "file_not_found"]);
  });

  test.each([[{ "content-length": 2000 }], [{ "transfer-encoding": "chunked" }]])(
    "is unchanged by a broken transfer with %j",
    async (headers) => {
      await put("stays.txt", "old");
      await breakOff(route("stays.txt"), headers, randomBytes(1000));
      await eventually(() => partialSizes().length === 0);
      expect(await textAt("stays.txt")).toBe("old");
    },
  );

  test("goes on where a broken part stopped", async () => {
    const part = (offset) => `parts.txt?upload=u&size=10&offset=${offset}`;
    await breakOff(route(part(0)), { "content-length": 10 }, Buffer.from("0123"));
    expect(await (await put(part(0), "")).json()).toMatchObject({ code: "offset_conflict", received: 4 });
    expect((await put(part(4), "456")).status).toBe(202);
    expect(await pathsIn()).not.toContain("parts.txt");
    expect((await put(part(7), "789+")).status).toBe(400);
    expect((await put(part(7), "789")).status).toBe(200);
    expect(await textAt("parts.txt")).toBe("0123456789");
  });

  test("is refused before it is sent if it cannot fit", async () => {
    const offer = async (size) => (await put(`big?upload=u&size=${size}`, "")).json();
    expect(await offer(300e6)).toMatchObject({
      code: "workspace_too_large",
      hint: expect.stringContaining("--max-disk"),
    });
    expect(await offer(6e9)).toMatchObject({ code: "too_large", message: expect.stringContaining("5 GB") });
  });
});

test("put and get move a file of several parts, and each resumes", async () => {
  const [source, copy, bytes] = [join(local, "large.bin"), join(local, "copy.bin"), randomBytes(70e6)];
  writeFileSync(source, bytes);
  const client = new Fermiac({ url: product.url, token: product.key });
  const interrupted = async (transfer) => {
    const stop = new AbortController();
    const onProgress = ({ fraction }) => fraction > 0.5 && stop.abort();
    await expect(transfer({ workspace: "large", signal: stop.signal, onProgress })).rejects.toThrow();
    const fractions = [];
    await transfer({ workspace: "large", onProgress: ({ fraction }) => fractions.push(fraction) });
    expect(fractions[0]).toBeGreaterThan(0.1);
  };
  await interrupted((options) => putFile(client, source, "large.bin", options));
  await interrupted((options) => getFile(client, "large.bin", copy, options));
  expect(readFileSync(copy).equals(bytes)).toBe(true);
  expect((await download((await product.call("list_files", { workspace: "large" })).files[0].url)).equals(bytes)).toBe(
    true,
  );

  writeFileSync(source, "small");
  expect(JSON.parse((await product.cli(["put", source, "in/"])).stdout).path).toBe("in/large.bin");
  expect((await product.cli(["get", "in/large.bin", copy])).code).toBe(0);
  expect(readFileSync(copy, "utf8")).toBe("small");
  expect(await product.cli(["get", "absent"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no "absent"'),
  });
  expect(readdirSync(local).filter((name) => name.endsWith(".part"))).toEqual([]);
});

describe("workspaces", () => {
  test("a call that creates one says so once, and names a near match", async () => {
    await succeed(product, "1", { workspace: "analysis" });
    expect(await succeed(product, "1", { workspace: "analysys" })).toMatchObject({
      workspace_created: true,
      workspace_note: "This call created the workspace analysys. Did you mean analysis?",
    });
    expect((await succeed(product, "1", { workspace: "analysys" })).workspace_created).toBeUndefined();
    expect((await product.call("list_files", { workspace: "lrge" })).message).toContain("Did you mean large?");
  });

  test("many files are listed in pages", async () => {
    await succeed(
      product,
      "import os; os.mkdir('many')\nfor n in range(250): open(f'many/{n:03}.txt', 'w').write('ab')",
    );
    const paths = [];
    for (let offset = 0; offset !== undefined; ) {
      const page = await product.call("list_files", { path: "./many/", offset });
      expect(page).toMatchObject({ total_files: 250, total_bytes: 500 });
      expect(page.cut_fields).toBeUndefined();
      paths.push(...page.files.map(({ path }) => path));
      offset = page.next;
    }
    expect(paths).toEqual(Array.from({ length: 250 }, (_, n) => `many/${String(n).padStart(3, "0")}.txt`));
  });

  test("a deleted one leaves nothing", async () => {
    const workspace = "analysys";
    await succeed(product, "import os; x = 1; os.makedirs('a/b'); open('a/b/c', 'w'); os.chmod('a', 0o500)", {
      workspace,
    });
    const [{ url }] = (await product.call("list_files", { workspace })).files;
    const notebook = await product.call("export_notebook", { workspace });
    expect((await product.call("reset_environment", { workspace, delete: true })).status).toBe("ok");
    expect(["workspaces", "records", "incoming"].filter((kind) => existsSync(kept(kind, workspace)))).toEqual([]);
    for (const link of [url, notebook.url]) expect((await fetch(link)).status).toBe(404);
    expect((await product.call("list_files")).workspaces.map(({ name }) => name)).not.toContain(workspace);
    expect((await product.call("reset_environment", { workspace, delete: true })).code).toBe("workspace_not_found");
    const again = await run(product, "import os; 'x' in globals(), os.listdir()", { workspace });
    expect(again).toMatchObject({ result: "(False, [])", workspace_created: true });
    expect((await product.call("export_notebook", { workspace })).cells).toBe(1);
  });
});
