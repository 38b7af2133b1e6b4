import { join } from "node:path";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { hasChromium, launchChromium } from "../support/browser.ts";
import { eventually, startProduct } from "../support/product.ts";
import { heldOutLine, REGRESSION, succeeded, trainingLine, upload } from "./models.ts";

const MARKUP = '<img src=x onerror="document.title=1"></code></svg><script>document.title=1</script>';

const BY_TREE = `
data {
  int<lower=0> N_train, N_test, J;
  array[N_train] int<lower=1, upper=J> tree_train;
  array[N_test] int<lower=1, upper=J> tree_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
parameters { vector[J] alpha; real<lower=0> sigma; }
model { alpha ~ normal(0, 5); sigma ~ exponential(1); y_train ~ normal(alpha[tree_train], sigma); }
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) log_lik[n] = normal_lpdf(y_test[n] | alpha[tree_test[n]], sigma);
}`;

async function photograph(page: Page, name: string): Promise<void> {
  const folder = process.env.FERMIAC_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

describe.skipIf(!hasChromium)("the pages (needs Chromium)", () => {
  let product: Awaited<ReturnType<typeof startProduct>>;
  let browser: Browser;
  let good: Record<string, string>;
  let poor: typeof good;
  let flat: typeof good;
  let written: typeof good;
  let historyUrl: string;

  beforeAll(async () => {
    [product, browser] = await Promise.all([startProduct(), launchChromium()]);
    const evaluate = (stan_code: string, more: object) =>
      product.call("fit_and_evaluate", { stan_code, dataset: REGRESSION, ...more });
    flat = succeeded(await evaluate(heldOutLine({ slope: "0" }), { notes: "No slope", rationale: "A baseline" }));
    good = succeeded(await evaluate(`// ${MARKUP}${heldOutLine()}`, { notes: MARKUP, rationale: MARKUP }));
    poor = succeeded(await evaluate(heldOutLine(), { notes: "Too short", config: { iter_sampling: 40 } }));
    await evaluate(heldOutLine().replace("| mu_test[i], sigma)", "$& + 1"), { notes: "Not a density" });
    const { plot_url } = succeeded(await product.call("check_predictions", { run_id: flat.run_id }));
    const markdown = `The slope is **clear**. ${MARKUP} [a](javascript:a)\n\n|Model|NLPD|\n|-|-:|\n|Line|1|\n\n![y[1]](${plot_url}) ![far](https://example.invalid/a.png)`;
    const run_ids = [good.run_id, flat.run_id, poor.run_id];
    written = succeeded(await product.call("write_report", { title: "Does <b>x</b> matter?", markdown, run_ids }));
    historyUrl = (await product.call("get_run_history", { dataset: REGRESSION })).history_url;
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(() => Promise.all([browser.close(), product.stop()]));

  /** A page is shown without a comparison that the node has yet to make. */
  const untilCompared = (url: string, verdict: string) =>
    eventually(async () => (await (await fetch(url)).text()).includes(verdict));

  /** Fails on anything that the page logs, which includes breaches of its policy, and on any further request. */
  async function open(url: string, options = {}): Promise<Page> {
    const page = await browser.newPage(options);
    const seen: string[] = [];
    page.on("console", (message) => seen.push(message.text())).on("request", (request) => seen.push(request.url()));
    const response = await page.goto(url);
    expect(seen.filter((each) => !each.startsWith("data:"))).toEqual([url]);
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
    await untilCompared(historyUrl, ", worse");
    const page = await open(historyUrl);
    expect(await page.locator("tbody .badge").allTextContents()).toEqual([
      "failed",
      "not converged",
      "best",
      "since beaten",
      "failed a check",
    ]);
    const { diff, diff_se } = (await product.call("compare_runs", { run_ids: [good.run_id, flat.run_id] })).ranking[1];
    expect(await page.locator(".gap").last().textContent()).toBe(`+${diff.toFixed(4)} ± ${diff_se.toFixed(4)}, worse`);
    for (const [name, text] of [
      ["program", "sigma) + 1"],
      ["log", /./],
    ]) {
      const link = await page.getByRole("link", { name, exact: true }).getAttribute("href");
      expect(await (await fetch(link)).text()).toMatch(text);
    }
    expect(await page.getByRole("img").locator("[aria-label=rule] line").count()).toBe(3);
    await page.getByRole("link", { name: good.run_id }).click();
    expect(await page.locator("h1").textContent()).toContain(good.run_id);
  });

  test("a report gives what is known now: a failed check, and a better run", async () => {
    const page = await open(flat.report_url);
    expect(await page.locator("[role=status].bad").textContent()).toMatch(/^A predictive check found misfits\./);
    expect(await page.locator("main").innerText()).toMatch(/another run scores better.*beyond noise.*Engine check/s);
    expect(await page.content()).not.toContain(good.run_id);
    expect(
      await page.getByRole("img", { name: "The plot of" }).evaluate((image) => image.naturalWidth),
    ).toBeGreaterThan(0);
  });

  test("a write-up has the text, the comparison and each run, and its file needs no network", async () => {
    expect(written.warnings.join()).toMatch(/example\.invalid.*not shown.*failed a check.*did not converge/);
    await untilCompared(written.report_url, ">worse<");
    const response = await fetch(written.html_url);
    expect(response.headers.get("content-disposition")).toMatch(/^attachment/);
    const offline = await browser.newPage({ offline: true });
    await offline.setContent(await response.text());
    expect(await offline.locator("[href^=http], [src^=http]").count()).toBe(0);
    for (const page of [await open(written.report_url), offline]) {
      expect(await page.locator("h1").textContent()).toBe("Does <b>x</b> matter?");
      expect(await page.locator("article").textContent()).toContain(MARKUP);
      expect(await page.locator("script, b, article a, [href*='/reports/'], [href*='/files/']").count()).toBe(0);
      expect(await page.getByRole("img", { name: "y[1]" }).evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
      expect(await page.getByRole("alert").textContent()).toMatch(/No slope\. A predictive.*Too short\. Did not/);
      expect(await page.locator("section").first().textContent()).toMatch(
        /best.*No slope worse.*Too short not ranked/s,
      );
      expect(await page.locator("section pre").count()).toBe(3);
    }
  });

  test("cross-validated runs show their folds and level names, and a refused program can be read", async () => {
    const trees = ["birch", "<i>alder</i>", "a black poplar from the far side of the river"];
    const y = Array.from({ length: 30 }, (_, row) => ((row % 3) + 2 * Math.sin(row * row)).toFixed(2));
    const dataset = await upload(product, "trees", { tree: y.map((_, row) => trees[row % 3]), y });
    const evaluate = (stan_code: string, notes: string) =>
      product.call("fit_and_evaluate", { stan_code, dataset, notes, validation: { folds: 2 } });
    const fit = succeeded(await evaluate(BY_TREE, "A mean for each tree"));
    const again = succeeded(await evaluate(BY_TREE.replace("(0, 5)", "(0, 6)"), "A wider prior"));
    expect((await evaluate(`${BY_TREE} // ${MARKUP}\n}`, "A stray brace")).run_id).toBeUndefined();

    const viewport = { width: 360, height: 800 };
    const page = await open(fit.report_url, { viewport });
    expect(await page.getByRole("img", { name: "interval of alpha" }).textContent()).toMatch(
      /<i>alder<\/i>.*river.*birch/,
    );
    expect(await page.locator("main").innerText()).toMatch(/alpha\[3\] birch.*2 random folds.*Fold 2.*Attempts/s);
    expect(
      await page.evaluate("[...document.querySelectorAll('.scroll')].some((box) => box.scrollWidth > box.clientWidth)"),
    ).toBe(false);
    await photograph(page, "validated-360");
    const { history_url } = await product.call("get_run_history", { dataset });
    await untilCompared(history_url, ", within noise");
    const history = await open(history_url, { viewport });
    expect((await history.locator(".gap").allTextContents()).join("")).toMatch(/^\+0\.\d+ ± 0\.\d+, within noise$/);
    await history.getByText("Its program and error").click();
    expect(await history.locator("pre").last().innerText()).toContain(MARKUP);
    await photograph(history, "validated-history-360");
    const run_ids = [fit.run_id, again.run_id, good.run_id];
    const writeUp = succeeded(await product.call("write_report", { title: "Trees", markdown: "", run_ids }));
    await untilCompared(writeUp.report_url, ">indistinguishable<");
    expect(await (await open(writeUp.report_url)).locator("section").first().textContent()).toMatch(
      /cannot tell it from Run [12].*indistinguishable.*Not compared.*Run 3/s,
    );
    succeeded(await product.call("delete_data", { report_id: writeUp.report_id }));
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
    for (const [name, url] of Object.entries({
      report: flat.report_url,
      history: historyUrl,
      "write-up": written.report_url,
    })) {
      const page = await open(url, { viewport: { width, height: 800 }, colorScheme });
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
      const ink = await page.evaluate("getComputedStyle(document.querySelector('.plot text')).fill");
      expect(Number(String(ink).match(/\d+/)) > 128).toBe(colorScheme === "dark");
      await photograph(page, `${name}-${width}-${colorScheme}`);
    }
  });

  test.each([true, false])(
    "the MCP App shows what was asked for in a host (which relays resources: %s)",
    async (relays) => {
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
      const asked = { run_id: good.run_id, variables: ["sigma"], expressions: { [MARKUP]: "2 * beta" } };
      host.oninitialized = async () => {
        await host.sendToolInput({ arguments: asked });
        await host.sendToolResult(await product.callRaw("get_run", asked));
      };
      host.onsizechange = (size) => Object.assign(events, size);
      host.onopenlink = async (link) => {
        Object.assign(events, link);
        return {};
      };
      await host.connect(transport);
      await page.exposeFunction("toHost", (message: object) => transport.onmessage(message));
      await page.evaluate(`addEventListener("message", ({ data }) => toHost(data));
      document.body.append(Object.assign(document.createElement("iframe"), { width: 700, height: 450, sandbox: "allow-scripts", srcdoc: ${JSON.stringify(app.text)} }))`);

      const frame = page.frameLocator("iframe");
      expect(await frame.getByRole("status").textContent()).toMatch(/^Converged\./);
      expect(await frame.locator("img").count()).toBe(0);
      expect(await frame.locator("html").getAttribute("style")).toContain("dark");
      expect(await frame.locator("td:first-child").allTextContents()).toEqual([`${MARKUP} `, "sigma "]);
      await photograph(page, "app");
      await frame.getByRole("link", { name: "Open the full report" }).click();
      await eventually(() => String(events.url).includes("/reports/") && Number(events.height) > 150);
      expect(events.height).toBeLessThan(600);
    },
  );

  test("an altered link and a deleted run are refused in words", async () => {
    const altered = await fetch(good.report_url.replace("/reports/", "/histories/"));
    expect([altered.status, await altered.text()]).toEqual([403, expect.stringContaining("not valid")]);
    succeeded(await product.call("delete_data", { run_id: poor.run_id }));
    expect((await fetch(poor.report_url)).status).toBe(404);
    expect(await (await open(historyUrl)).getByRole("link", { name: poor.run_id }).count()).toBe(0);
    await untilCompared(written.report_url, ">worse<");
    const text = await (await open(written.report_url)).locator("main").textContent();
    expect(text).toMatch(/Run 3 has since been deleted.*No slope worse/s);
    expect(text).not.toContain("Too short");
    expect((await fetch(written.report_url.replace("/write-ups/", "/reports/"))).status).toBe(403);
  });

  test("they open while the node is frozen", async () => {
    const daemon = product.daemonPid();
    process.kill(daemon, "SIGSTOP");
    try {
      expect(await (await open(good.report_url)).getByRole("img", { name: "The ranks of beta" }).count()).toBe(1);
      expect(await (await open(historyUrl)).locator(".gap").last().textContent()).toMatch(/worse$/);
      expect(await (await open(written.report_url)).locator("section").first().textContent()).toContain("worse");
    } finally {
      process.kill(daemon, "SIGCONT");
    }
  });

  test("a write-up is found, listed at home, counted in storage and deleted", async () => {
    const { report_id } = written;
    const [found] = (await product.call("search", { query: "matter" })).results;
    expect(await product.call("fetch", { id: found.id })).toMatchObject({
      id: report_id,
      text: expect.stringContaining("**clear**"),
    });
    const stored = async () => {
      const response = await fetch(`${product.url}/admin/usage`, {
        headers: { authorization: `Bearer ${product.adminKey}` },
      });
      return (await response.json()).users.find(({ user }) => user === "owner");
    };
    const before = await stored();
    expect(before.report_bytes).toBeGreaterThan(5000);

    const page = await browser.newPage();
    await page.goto(`${product.url}/home/reports`);
    await page.locator("[name=key]").fill(product.key);
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Does <b>x</b> matter?", exact: true }).click();
    expect(await page.getByRole("link", { name: good.run_id }).getAttribute("href")).toBe(`/home/runs/${good.run_id}`);
    await page.getByRole("link", { name: "Delete" }).click();
    await page.getByRole("button", { name: "Delete the report" }).click();
    await page.getByText("It was deleted.").waitFor();
    for (const url of [written.report_url, written.html_url]) expect((await fetch(url)).status).toBe(404);
    expect((await stored()).storage_bytes).toBe(before.storage_bytes - before.report_bytes);
    expect((await product.call("delete_data", { report_id })).code).toBe("report_not_found");
  });
});
