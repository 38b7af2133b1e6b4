import { utimesSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasChromium, launchChromium } from "../support/browser.ts";
import { startProduct } from "../support/product.ts";
import { form, write } from "./support.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

describe.skipIf(!hasChromium)("the upload page (needs Chromium)", () => {
  let [product, browser] = [];
  beforeAll(async () => {
    [product, browser] = await Promise.all([startProduct(), launchChromium()]);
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

  async function openPage(args = {}) {
    const page = await browser.newPage({ viewport: { width: 360, height: 400 } });
    await page.goto(await linkFor(args));
    const upload = () => page.getByRole("button", { name: "Upload", exact: true }).click();
    const choose = (name, content) =>
      page.setInputFiles("#file", { name, mimeType: "text/csv", buffer: Buffer.from(content) });
    return { page, upload, choose, said: (tone) => page.locator(`.notice.${tone}`).first().textContent() };
  }

  test("a refusal is in view and in plain words, and its suggestion is one click, as is a warning's", async () => {
    const { page, upload, choose, said } = await openPage();
    await choose("体重.csv", "d;kg;y\n1;1,250;4\n2;2,375;?\n5;1,500;7\n");
    await upload();
    expect(await said("bad")).toMatch(/"1,250".*ambiguous.*decimal mark the file has\.$/);
    const { y, height } = await page.locator("#status").boundingBox();
    expect([y >= 0, y + height <= 400]).toEqual([true, true]);
    await page.getByRole("button", { name: /Decimal mark: Comma/ }).click();
    await page.getByRole("button", { name: /no value: \?/ }).click();
    await page.getByText("1 missing").waitFor();
    expect((await page.locator("tbody td").allTextContents()).slice(0, 3)).toEqual(["1", "1.25", "4"]);
    await page.reload();
    expect(await said("good")).toMatch(/3 rows/);

    const second = await openPage();
    await second.choose("身長.csv", "y\n1\n");
    await second.upload();
    await second.said("good");
    expect((await product.call("list_datasets")).uploaded.filter((name) => name.includes("table_"))).toHaveLength(2);
  });

  test("a file that was mended on disk is asked for again, and a lost reply is not a failure", async () => {
    const { page, upload, said } = await openPage({ name: "mended" });
    const path = write(join(product.stateDir, "mended.csv"), "x,y\n1\n");
    await page.setInputFiles("#file", path);
    await upload();
    await said("bad");
    utimesSync(write(path, "x,y\n1,2\n"), 1e9, 1e9);
    await upload();
    await page.getByText("The file has changed").waitFor();
    await page.setInputFiles("#file", write(path, "x,y\n1,2\n"));
    await page.route(/upload\/[^/]+$/, async (route) => {
      await fetch(route.request().url(), form({ train: "x,y\n1,2\n" }));
      await route.abort();
    });
    await upload();
    expect(await said("good")).toMatch(/1 row and 2 columns/);
  });

  test("suggested_read needs no second sending, through a tool, a form or the command line", async () => {
    const csv = "a,1.5,2\nb,2.5,7\nc,0.5,3\n";
    const { suggested_read, hint } = await product.call("upload_dataset", { name: "bare", csv, dataset_md: "Moths" });
    expect(hint).toContain("upload_file");
    expect(await product.call("upload_dataset", { name: "bare", read: suggested_read })).toMatchObject({ n_train: 3 });
    const again = await product.fetch("/dataset/bare", form({ read: '{"header": 0, "drop_rows": [2]}' }));
    expect(await again.json()).toMatchObject({ n_train: 2 });
    const { stderr } = await product.cli(["upload", "bare", "--read", "{}"]);
    expect(stderr).toContain(`run: fermiac upload bare --read '{"header":0}'`);
    const { stdout } = await product.cli(["upload", "bare", "--read", '{"header": 1}']);
    expect(JSON.parse(stdout).train_columns).toEqual(["a", "1.5", "2"]);
    expect((await product.call("upload_dataset", { name: "bare", read: { head: 1 } })).code).toBe("invalid_arguments");
    expect(await (await product.fetch("/train/_uploaded/bare")).text()).toBe(csv);
    expect(await (await product.fetch("/train/_uploaded/bare?file=dataset.md")).text()).toBe("Moths");
    const dataset_md = 'read: {"header": 0}';
    expect((await product.call("upload_dataset", { name: "noted", csv, dataset_md })).n_train).toBe(3);
  });

  test("notes, dates and the order of levels last through Python", async () => {
    const csv = "day,mass,x\n31/01/2024,1.5,2\n01/02/2024,4,7\n";
    await product.call("upload_dataset", { name: "kept", csv, dataset_md: "response_col: mass" });
    const code = `
df = load_dataset("_uploaded/kept")
df["size"] = pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True)
df["rank"] = pd.Categorical([1, 3], [3, 2, 1], ordered=True)
back = load_dataset(save_dataset("kept", df))
save_dataset("other", df, response="x")
print(list(back["size"].cat.categories), back["size"].cat.ordered, list(back.day.dt.month), back.day.dt.tz)`;
    expect(JSON.stringify(await product.call("execute_python", { code }))).toMatch(
      /Replaced _uploaded\/kept, which had 2 rows. Its notes are kept.*\['low', 'mid', 'high'\] True \[1, 2\] None/,
    );
    expect(await product.call("get_data_summary", { dataset: "_uploaded/kept" })).toMatchObject({
      response_cols: ["mass"],
      columns: { day: { type: "date" }, size: { levels: ["low", "mid", "high"] }, rank: { levels: ["3", "2", "1"] } },
    });
    expect((await product.call("get_data_summary", { dataset: "_uploaded/other" })).response_cols).toEqual(["x"]);
    const { replaced, response_cols } = await product.call("upload_dataset", { name: "kept", csv });
    expect([replaced, response_cols]).toMatchObject([{ n_train: 2, notes_kept: true }, ["mass"]]);
  });
});
