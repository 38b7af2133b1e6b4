import { existsSync } from "node:fs";
import { join } from "node:path";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { eventually, startProduct } from "../support/product.ts";
import { heldOutLine, REGRESSION, succeeded, trainingLine, upload } from "./models.ts";

const CHROMIUM = "/usr/bin/chromium";
const MARKUP = '<img src=x onerror="document.title=1"></code></svg><script>document.title=1</script>';

describe.skipIf(!existsSync(CHROMIUM) && !process.env.CI)("the pages (needs Chromium)", () => {
  let product: Awaited<ReturnType<typeof startProduct>>;
  let browser: Browser;
  let good: Record<string, string>;
  let poor: typeof good;
  let historyUrl: string;

  beforeAll(async () => {
    [product, browser] = await Promise.all([startProduct(), chromium.launch({ executablePath: CHROMIUM })]);
    const evaluate = (stan_code: string, more: object) =>
      product.call("fit_and_evaluate", { stan_code, dataset: REGRESSION, ...more });
    await evaluate(heldOutLine({ slope: "0" }), { notes: "No slope", rationale: "A baseline" });
    good = succeeded(await evaluate(`// ${MARKUP}${heldOutLine()}`, { notes: MARKUP, rationale: MARKUP }));
    poor = succeeded(await evaluate(heldOutLine(), { notes: "Too short", config: { iter_sampling: 40 } }));
    await evaluate(heldOutLine().replace("| mu_test[i], sigma)", "$& + 1"), { notes: "Not a density" });
    historyUrl = (await product.call("get_run_history", { dataset: REGRESSION })).history_url;
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(() => Promise.all([browser.close(), product.stop()]));

  /** Fails on anything that the page logs, which includes breaches of its policy, and on any further request. */
  async function open(url: string, options = {}): Promise<Page> {
    const page = await browser.newPage(options);
    const seen: string[] = [];
    page.on("console", (message) => seen.push(message.text())).on("request", (request) => seen.push(request.url()));
    const response = await page.goto(url);
    expect(seen).toEqual([url]);
    expect((await response?.body())?.length).toBeLessThan(1_000_000);
    return page;
  }

  test("a report gives the verdict first, then plots, code, provenance and downloads that work", async () => {
    const page = await open(good.report_url);
    expect(await page.getByRole("status").textContent()).toMatch(/^Converged\./);
    const headings = ["Intervals", "Ranks and traces", "Model", "Data and settings", "Downloads"];
    expect(await page.locator("h2").allTextContents()).toEqual(headings);
    expect(await page.getByRole("img", { name: "The trace of sigma" }).locator("[aria-label=line] path").count()).toBe(
      4,
    );
    expect(await page.getByRole("img", { name: "interval of beta" }).locator("circle").count()).toBe(1);
    expect(await page.locator("main").innerText()).toMatch(/[0-9a-f]{64}.*Seed\s+42.*cmdstan \d/is);
    for (const link of await page.locator(".actions a").all()) {
      expect((await page.request.get(String(await link.getAttribute("href")))).status()).toBe(200);
    }
    expect(await (await open(poor.report_url)).locator("main").innerText()).toMatch(/Did not converge.*iter_sampling/s);
  });

  test("the history plots each score and lists failures too", async () => {
    const page = await open(historyUrl);
    expect(await page.locator("tbody .badge").allTextContents()).toEqual([
      "failed",
      "not converged",
      "best",
      "improved",
    ]);
    expect(await page.getByRole("img").locator("[aria-label=rule] line").count()).toBe(3);
    await page.getByRole("link", { name: good.run_id }).click();
    expect(await page.locator("h1").textContent()).toContain(good.run_id);
  });

  test("notes, code and column names stay text", async () => {
    const column = "<b>x</b>";
    const dataset = await upload(product, "marked", { [column]: [1, 2, 4], y: [2, 3, 7] });
    const fit = succeeded(await product.call("sample", { stan_code: trainingLine(), dataset, columns: { x: column } }));
    for (const [url, text, times] of [
      [good.report_url, MARKUP, 3],
      [historyUrl, MARKUP, 2],
      [fit.report_url, column, 1],
    ]) {
      const page = await open(url);
      expect((await page.locator("main").textContent())?.split(text)).toHaveLength(times + 1);
      expect(await page.locator("img, script, b").count()).toBe(0);
    }
  });

  test.each([
    [1200, "light"],
    [1200, "dark"],
    [360, "light"],
    [360, "dark"],
  ])("they fit a window %i wide, in %s", async (width, colorScheme) => {
    for (const [name, url] of Object.entries({ report: good.report_url, history: historyUrl })) {
      const page = await open(url, { viewport: { width, height: 800 }, colorScheme });
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
      const ink = await page.evaluate("getComputedStyle(document.querySelector('.plot text')).fill");
      expect(Number(String(ink).match(/\d+/)) > 128).toBe(colorScheme === "dark");
      const folder = process.env.FERMIAC_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`), fullPage: true });
    }
  });

  test.each([true, false])("the MCP App shows the report in a host (which relays resources: %s)", async (relays) => {
    const client = await product.mcp();
    const uri = (await client.listTools()).tools.find(({ name }) => name === "get_run")._meta.ui.resourceUri;
    const [app] = (await client.readResource({ uri })).contents;
    expect(app.mimeType).toBe("text/html;profile=mcp-app");

    const page = await browser.newPage();
    await page.goto(`${product.url}/health`);
    const transport = {
      start: async () => {},
      close: async () => {},
      send: (message: object) => page.evaluate(`frames[0].postMessage(${JSON.stringify(message)}, "*")`),
    };
    const abilities = { openLinks: {}, ...(relays && { serverResources: {} }) };
    const host = new AppBridge(relays ? client : null, { name: "host", version: "1" }, abilities, {
      hostContext: { theme: "dark" },
    });
    const events: Record<string, unknown> = {};
    host.oninitialized = async () => host.sendToolResult(await product.callRaw("get_run", { run_id: good.run_id }));
    host.onsizechange = (size) => Object.assign(events, size);
    host.onopenlink = async (link) => {
      Object.assign(events, link);
      return {};
    };
    await host.connect(transport);
    await page.exposeFunction("toHost", (message: object) => transport.onmessage(message));
    await page.evaluate(`addEventListener("message", ({ data }) => toHost(data));
      document.body.append(Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", srcdoc: ${JSON.stringify(app.text)} }))`);

    const frame = page.frameLocator("iframe");
    expect(await frame.getByRole("status").textContent()).toMatch(/^Converged\./);
    expect(await frame.locator("img").count()).toBe(0);
    expect(await frame.locator("html").getAttribute("style")).toContain("dark");
    await frame.getByRole("link", { name: "Model" }).click();
    await eventually(() => String(events.url).endsWith("/model.stan") && Number(events.height) > 1000, 5000);
  });

  test("an altered link and a deleted run are refused in words", async () => {
    const altered = await fetch(good.report_url.replace("/reports/", "/histories/"));
    expect([altered.status, await altered.text()]).toEqual([403, expect.stringContaining("not valid")]);
    succeeded(await product.call("delete_data", { run_id: poor.run_id }));
    expect((await fetch(poor.report_url)).status).toBe(404);
    expect(await (await open(historyUrl)).getByRole("link", { name: poor.run_id }).count()).toBe(0);
  });

  test("they open while the node is frozen", async () => {
    const daemon = product.daemonPid();
    process.kill(daemon, "SIGSTOP");
    try {
      expect(await (await open(good.report_url)).getByRole("img", { name: "The ranks of beta" }).count()).toBe(1);
      await open(historyUrl);
    } finally {
      process.kill(daemon, "SIGCONT");
    }
  });
});
