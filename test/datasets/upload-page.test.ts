import { existsSync } from "node:fs";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startProduct } from "../support/product.ts";
import { form } from "./support.ts";

const CHROMIUM = "/usr/bin/chromium";
const MARKUP = "<img src=x onerror=alert(1)>";

describe.skipIf(!existsSync(CHROMIUM) && !process.env.CI)("the upload page (needs Chromium)", () => {
  let [product, browser] = [];
  beforeAll(async () => {
    [product, browser] = await Promise.all([startProduct(), chromium.launch({ executablePath: CHROMIUM })]);
  });
  afterAll(() => Promise.all([product?.stop(), browser?.close()]));

  const linkFor = async (args) => (await product.call("get_upload_instructions", args)).upload_page;

  test("takes a dropped file, lets a refused one be corrected, shows how it was read, and then is spent", async () => {
    const [link, page, faults] = [await linkFor({}), await browser.newPage(), []];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(link);
    async function drop(content) {
      const dataTransfer = await page.evaluateHandle((text) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "Pond survey.csv"));
        return transfer;
      }, content);
      await page.dispatchEvent("#drop", "drop", { dataTransfer });
      await page.getByRole("button", { name: "Upload", exact: true }).click();
    }

    await drop("site;y\nnorth\nsouth;2\nwest;3\n");
    expect(await page.locator(".notice.bad").textContent()).toMatch(/line 2/);
    await drop(`site;y\n${MARKUP};1,5\nsouth;2\n`);
    expect(await page.locator(".notice.good").textContent()).toMatch(/2 rows and 2 columns.*_uploaded\/Pond_survey/);
    expect(await page.locator("tbody td").allTextContents()).toEqual([MARKUP, "1.5", "south", "2"]);
    expect(await page.locator("main").textContent()).toContain("decimal commas");
    expect(faults).toEqual([]);

    expect((await page.goto(link)).status()).toBe(403);
    expect((await (await fetch(link, form({ train: "y\n1\n" }))).json()).code).toBe("link_used");
  });

  test("a link keeps to its name, cannot be altered, and admits one of two uploads at once", async () => {
    const link = await linkFor({ name: "fixed" });
    expect((await fetch(`${link}x`, form({ train: "y\n1\n" }))).status).toBe(403);
    const answers = await Promise.all([1, 2].map(() => fetch(`${link}?name=another`, form({ train: "y\n1\n" }))));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 403]);
    expect((await product.call("list_datasets")).uploaded).toEqual(["_uploaded/Pond_survey", "_uploaded/fixed"]);
  });
});
