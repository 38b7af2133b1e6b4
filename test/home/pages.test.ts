import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { homeRoutes } from "../../src/surfaces/home/routes.ts";
import { createApp, send } from "../access/oauth-app.ts";
import { begin, DATASET, newFit, resultOf } from "../faults/fits.ts";
import { hasChromium, launchChromium } from "../support/browser.ts";
import { connectAs, eventually, startProduct } from "../support/product.ts";
import { signIn } from "./session.ts";

vi.mock("cloudflare:workers", () => ({ DurableObject: class {} }));

const MARKUP = '<img src=x onerror="document.title=1">marmalade';
const LONG = "a_very_long_name_".repeat(4).slice(0, 64);
const UPLOAD = `_uploaded/${LONG}`;

let product = null;
let ada = null;
let owned = null;

beforeAll(async () => {
  product = await startProduct();
  ada = await product.addUser("ada");
  const app = await createApp(product.url, { metadata: { client_name: MARKUP } });
  const { access_token } = await app.signIn(ada.key);
  await ada.call("upload_dataset", { name: LONG, csv: "marmalade,y\nlow,2\nhigh,4\n", dataset_md: MARKUP });
  await ada.call("upload_file", { path: `${LONG}/marmalade <b>.txt`, text: "jam" });
  const { run_id } = await ada.call("fit_and_evaluate", { ...newFit(), notes: MARKUP });
  const { job_id } = (await ada.call("list_jobs")).jobs[0];
  owned = { run_id, job_id, access_token };
});
afterAll(() => product?.stop());

describe("the routes", () => {
  const routes = [...new Set(homeRoutes.routes.map(({ method, path }) => `${method} ${path}`))].filter((route) =>
    /^(GET|POST) \/(home|operator)\/\w/.test(route),
  );

  /** Each route, aimed at Ada's things. */
  async function requests() {
    const apps = await (await signIn(product.url, ada.key)).get("/home/apps");
    const id = decodeURIComponent(apps.text.match(/disconnect-app\?id=([^"]+)/)[1]);
    const subject = new URLSearchParams({
      ...owned,
      access_token: "",
      id,
      dataset: UPLOAD,
      workspace: "default",
      path: LONG,
    });
    const actions = ["delete-run", "delete-dataset", "delete-workspace", "delete-file", "cancel-job", "disconnect-app"];
    const fill = (route) =>
      route
        .replace("runs/:id", `runs/${owned.run_id}`)
        .replace("jobs/:id", `jobs/${owned.job_id}`)
        .replace("keys/:id", `keys/${ada.key.split("_")[1]}`)
        .replace(":user", "ada")
        .replace(":name{.+}", UPLOAD)
        .replace(":name", "default");
    return routes
      .flatMap((route) =>
        route.includes(":action") ? actions.map((name) => `${route.replace(":action", name)}?${subject}`) : fill(route),
      )
      .map((route) => route.split(" "));
  }

  async function expectUntouched() {
    expect((await ada.call("list_datasets")).uploaded).toEqual([UPLOAD]);
    expect((await ada.call("list_files")).files).toHaveLength(1);
    expect((await connectAs(product.url, owned.access_token).call("list_runs")).runs).toHaveLength(1);
  }

  test("give a stranger only the sign-in form, whatever key they send", async () => {
    expect(routes.length).toBeGreaterThan(20);
    const credentials = [{}, { authorization: `Bearer ${ada.key}` }, { authorization: `Bearer ${product.adminKey}` }];
    for (const [method, path] of await requests()) {
      for (const headers of credentials) {
        const { status, text } = await send(product.url + path, { method, headers });
        expect([status, text.includes('type="password"')], path).toEqual([401, true]);
      }
    }
    await expectUntouched();
  });

  test("give a second user, and the operator, nothing of Ada's", async () => {
    const second = await signIn(product.url, await product.createKey("second"));
    const operator = await signIn(product.url, product.adminKey);
    for (const [method, path] of await requests()) {
      const ask = (who) => (method === "GET" ? who.get(path) : who.post(path, { users: "second", user: "ada" }));
      const { status, text } = await ask(second);
      expect(text, path).not.toContain("marmalade");
      if (path.startsWith("/operator")) expect(status, path).toBe(403);
      else expect([(await ask(operator)).status, method === "POST" ? status : 404], path).toEqual([403, 404]);
    }
    await expectUntouched();
  });

  test("make no change that another site could ask for", async () => {
    const [user, operator] = await Promise.all([ada.key, product.adminKey].map((key) => signIn(product.url, key)));
    const other = await signIn(product.url, ada.key);
    const changes = [...(await requests()).filter(([method]) => method === "POST"), ["POST", "/sign-out"]];
    for (const [, path] of changes) {
      const who = path.startsWith("/operator") ? operator : user;
      for (const form_token of ["", other.formToken])
        expect((await who.post(path, { form_token })).status, path).toBe(403);
      for (const origin of ["https://evil.example", "null", "http://127.0.0.1:1"])
        expect((await who.post(path, {}, { origin })).status, path).toBe(403);
    }
    expect((await user.post("/sign-in", { key: ada.key }, { origin: "https://evil.example" })).status).toBe(403);
    expect((await user.post("/sign-in", { key: ada.key, next: "//evil.example" })).headers.location).toBe("/");
    expect((await other.get("/", { host: "evil.example" })).status).toBe(403);
    await expectUntouched();
  });

  test("are all that the cookie opens", async () => {
    const { cookie, setCookie } = await signIn(product.url, ada.key);
    expect(setCookie).toMatch(/HttpOnly; SameSite=Lax/);
    for (const headers of [{ cookie }, { authorization: `Bearer ${cookie.split("=")[1]}` }])
      expect((await send(`${product.url}/v1/tools/list_runs`, { method: "POST", headers })).status).toBe(401);
  });
});

describe.skipIf(!hasChromium)("in a browser (needs Chromium)", () => {
  let browser = null;
  let complaints = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(complaints.filter((text) => !/status of 40\d/.test(text))).toEqual([]);
    complaints = [];
  });
  afterAll(() => browser?.close());

  /** Signs in by keyboard alone. */
  async function enter(key, path = "/") {
    const page = await browser.newPage();
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    await page.goto(product.url + path);
    await page.getByLabel("Your Fermiac key").and(page.locator(":focus")).waitFor();
    await page.keyboard.insertText(key);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    await page.waitForLoadState();
    return page;
  }
  /** A click returns when the next page begins to arrive. */
  const click = (page, target) => target.click().then(() => page.waitForLoadState());
  const follow = (page, name) => click(page, page.getByRole("link", { name, exact: typeof name === "string" }).first());
  const press = (page, name) => click(page, page.getByRole("button", { name }));
  const titles = (page) => page.locator(".rows .title").allInnerTexts();

  test("every page fits a phone and a desktop, light and dark, and keeps users' text as text", async () => {
    const lists = ["runs", "reports", "datasets", "workspaces", "jobs", "apps"].map((name) => `/home/${name}`);
    const details = [`runs/${owned.run_id}`, `datasets/${UPLOAD}`, `history/${DATASET}`, "workspaces/default"];
    const visits = {
      ada: [
        ada.key,
        "/",
        ...lists,
        ...[...details, `confirm/delete-dataset?dataset=${UPLOAD}`].map((path) => `/home/${path}`),
      ],
      newcomer: [await product.createKey(LONG), "/", "/home/runs", "/home/apps"],
      operator: [product.adminKey, "/", "/operator/keys", "/operator/users/ada"],
    };
    for (const [who, [key, ...paths]] of Object.entries(visits)) {
      const page = await enter(key);
      for (const path of paths) {
        expect((await page.goto(product.url + path)).status(), path).toBe(200);
        expect(await page.locator("img, b, script").count(), path).toBe(0);
        for (const [width, colorScheme] of [
          [360, "dark"],
          [1200, "light"],
        ]) {
          await Promise.all([page.setViewportSize({ width, height: 700 }), page.emulateMedia({ colorScheme })]);
          expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBeLessThanOrEqual(width);
          const name = `${who}-${path.split(/[/?]/).slice(2, 4).join("-").slice(0, 20)}-${width}.png`;
          const folder = process.env.FERMIAC_SCREENSHOTS;
          if (folder) await page.screenshot({ path: join(folder, name), fullPage: true });
        }
      }
    }
  });

  test("a user finds a run, and moves between it, its history and its dataset", async () => {
    const page = await enter(ada.key, "/home/runs?q=marmalade");
    expect(await titles(page)).toEqual([MARKUP]);
    await follow(page, MARKUP);
    await follow(page, /history/i);
    await follow(page, "Dataset");
    expect(await page.locator("h1").innerText()).toBe(DATASET);
    await page.goto(`${product.url}/?q=marmalade`);
    expect(await page.locator("h2").allInnerTexts()).toEqual(["Runs", "Datasets", "Apps"]);
  });

  test("a user downloads, shares, cancels and deletes, and is asked first", async () => {
    const user = await product.addUser("tidy");
    await user.call("upload_dataset", { name: "old", csv: "y\n1\n2\n" });
    await user.call("upload_file", { path: "draft.txt", text: "words" });
    const job = await begin(user, "execute_python", { code: "import time; time.sleep(700)" });
    const page = await enter(user.key, "/home/datasets/_uploaded/old");
    const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Download")]);
    expect(download.suggestedFilename()).toBe("old.csv");
    await page.getByLabel("Users who can read it").fill("ada, second");
    await press(page, "Save");
    await page.getByRole("status").waitFor();
    expect((await ada.call("list_datasets")).datasets).toContain("_shared/tidy/old");

    await follow(page, "Delete");
    expect((await user.call("list_datasets")).uploaded).toHaveLength(1);
    await press(page, "Delete the dataset");
    await page.getByRole("status").waitFor();
    expect(await titles(page)).not.toContain("_uploaded/old");

    await follow(page, "Jobs");
    await follow(page, "Cancel execute_python");
    await press(page, "Cancel the job");
    expect(await resultOf(user, job)).toMatchObject({ code: "cancelled" });

    await page.goto(`${product.url}/home/workspaces/default?q=DRAFT`);
    await follow(page, "Delete draft.txt");
    await press(page, "Delete the file");
    await page.getByText("It has no files.").waitFor();
    await follow(page, "Upload files");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "new.txt", mimeType: "text/plain", buffer: Buffer.from("new") });
    await page.locator("button").click();
    await eventually(async () => (await user.call("list_files")).files[0]?.path === "new.txt");
  });

  test("a user disconnects one app, and keeps the others", async () => {
    const key = await product.createKey("appy");
    const connect = async (client_name) => {
      const app = await createApp(product.url, { metadata: { client_name } });
      const tokens = await app.signIn(key);
      const status = async () => (await connectAs(product.url, tokens.access_token).fetch("/libraries")).status;
      return { status, refresh: () => app.refresh(tokens.refresh_token) };
    };
    const [used, idle] = [await connect("Used"), await connect("Idle")];
    expect(await used.status()).toBe(200);
    const page = await enter(key, "/home/apps");
    expect(await page.locator("li", { hasText: "Idle" }).innerText()).toContain("never used");
    expect(await page.locator("li", { hasText: "last used just now" }).innerText()).toMatch(/^Used/);
    await follow(page, "Disconnect Used");
    await press(page, "Disconnect the app");
    await page.getByRole("status").waitFor();
    expect([await used.status(), await idle.status(), (await used.refresh()).error]).toEqual([
      401,
      200,
      "invalid_grant",
    ]);
  });

  test("the operator makes a key, sets limits and revokes the key", async () => {
    const page = await enter(product.adminKey);
    expect(await page.locator(".rows").first().innerText()).toMatch(/online/);
    await follow(page, "Add a user or a node");
    await page.getByLabel("Name", { exact: true }).fill("grace");
    await press(page, "Make key");
    const grace = await signIn(product.url, await page.locator("#new-key").innerText());

    await page.goto(`${product.url}/operator/users/grace`);
    await page.getByLabel("Storage").fill("lots");
    await press(page, "Save limits");
    expect(await page.getByRole("alert").innerText()).toContain("not a limit");
    await page.getByLabel("Storage").fill("1.5 gb");
    await press(page, "Save limits");
    await page.getByText("of 1.5 GB").waitFor();

    await follow(page, "Revoke grace");
    await press(page, "Revoke the key");
    await page.getByRole("status").waitFor();
    expect((await grace.get("/home/runs")).status).toBe(401);
  });
});
