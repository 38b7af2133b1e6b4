import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import Papa from "papaparse";
import { afterAll, describe, expect, test } from "vitest";
import { kindOf, numberOf, scanNumber } from "../../compute-node/src/datasets/reader/cells.ts";
import { environmentPrefix } from "../support/product.ts";
import { refusalOf, startParts, workbook } from "./support.ts";

const { root, datasets, open, read, stop } = startParts();
afterAll(stop);

const CLEAN = "site,x,y\nnorth,1.5,-2\nsouth,1234.25,3\nnorth,0.125,4\n";
const TABLE = { site: ["north", "south", "north"], x: [1.5, 1234.25, 0.125], y: [-2, 3, 4] };
const semicolons = CLEAN.replaceAll(",", ";").replaceAll(".", ",");
const summaryOf = async (content, name) =>
  (await open(content)).dataset.train.columns.find(({ summary }) => summary.name === name).summary;

describe("the same table, as people save it", () => {
  test.each(
    Object.entries({
      clean: CLEAN,
      "byte-order mark": `\ufeff${CLEAN}`,
      "semicolons and decimal commas": semicolons,
      "thousands points": semicolons.replace("1234", "1.234"),
      "thousands spaces": semicolons.replace("1234", "1\u00a0234"),
      "thousands commas": CLEAN.replace("1234.25", '"1,234.25"'),
      tabs: CLEAN.replaceAll(",", "\t"),
      "a sep= line": `sep=|\n${CLEAN.replaceAll(",", "|")}`,
      "a title": `Survey of 2024\n\n${CLEAN}`,
      "a padded title": `Survey,,\n,,\n${CLEAN}`,
      "titles of several cells": `Survey,,\nExported,today,\n,,\n${CLEAN}`,
      comments: `# exported, today\n# by hand\n${CLEAN}`,
      "a header written as a comment": `# ${CLEAN}`,
      "blank last rows": `${CLEAN}\n,,\n\n`,
      "no last line end": CLEAN.trimEnd(),
      "Windows line ends": CLEAN.replaceAll("\n", "\r\n"),
      "old Mac line ends": CLEAN.replaceAll("\n", "\r"),
      "mixed line ends": CLEAN.replace("\n", "\r\n"),
      "quotes after spaces": CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(",", ", "),
      "trailing separators": CLEAN.replaceAll("\n", ",\n"),
      "a code fence": `\`\`\`csv\n${CLEAN}\`\`\`\n`,
      "other spellings of numbers": CLEAN.replace("-2", "\u22122").replace("1.5", "15E-1").replace(",3", ", ３ "),
    }),
  )("%s", async (_, content) => expect(await read(content)).toEqual(TABLE));

  test("a workbook, with notes before it and the table set in from the corner", async () => {
    const rows = Papa.parse(CLEAN.trim(), { dynamicTyping: true }).data.map((cells) => [null, ...cells]);
    expect(await read(await workbook({ About: [["Read me"], ["first"]], Data: [[], ...rows] }))).toEqual(TABLE);
  });
});

test.each([
  ["", /empty/],
  ["x,y\n", /header but 0 rows/],
  ["x,y\n1,2\n3\n4,5\n", /1 field on line 3, but the header has 2/],
  ['x,y\n"a\nb",2\n3,4,5\n', /3 fields on line 4/],
  ["y\n1,5\n2,5\n", /2 fields on line 2, but the header has 1/],
  ['x,y\n1,2\n"3,4\n5,6\n', /quoted field on line 3/],
  ["1,2\n3,4\n", /no header: line 1/],
  ["x;y\n1,234;1\n2,500;2\n", /"1,234" in the column "x" on line 2 is ambiguous/],
  ["x;y\n1.234;1\n12;2\n", /"1.234" in the column "x" on line 2 is ambiguous/],
  ["x,y\nkg,m\n1,2\n3,4\n", /"kg" on line 2.*units/],
  ["site,y\na,1\nb,2\nTotal,3\n", /on line 4 may be totals/],
  ["x,y\n1,2\nx,y\n3,4\n", /header is repeated on line 3/],
  ["x y\n1.5 2\n2.5 3\n", /separated by spaces/],
  ['[{"x": 1}]', /JSON/],
  [Buffer.from("site,y\nZürich,1\n", "latin1"), /not UTF-8.*CSV UTF-8/],
  [`${"a,".repeat(5001)}b\n`, /limit of 5000/],
  ["PK\x03\x04 and nothing more", /not a readable .xlsx/],
  ["PAR1\x15 and nothing more", /Parquet file is damaged/],
])("a bad file is refused with its cause (%#)", async (content, cause) => {
  expect(await refusalOf(read(content))).toMatch(cause);
});

test("a workbook with two tables is not guessed at", async () => {
  const rows = [["y"], [1]];
  expect(await refusalOf(read(await workbook({ A: rows, B: rows })))).toMatch(/several sheets: "A", "B"/);
});

test("cells keep their meaning", async () => {
  expect(await read(",id,flag,y\n0,9007199254740993,TRUE,NA\n1,9007199254740992,false,-inf\n")).toEqual({
    column_1: [0, 1],
    id: ["9007199254740993", "9007199254740992"],
    flag: [1, 0],
    y: [null, -Infinity],
  });
  expect(await read("y\n1\n\n3\n\n")).toEqual({ y: [1, null, 3] });
  expect(await read('picks,y\n"1,2",0.5\n3,1.5\n')).toEqual({ picks: ["1,2", "3"], y: [0.5, 1.5] });
  expect(await read("country,2019,2020\nPeru,1,2\n")).toEqual({ country: ["Peru"], 2019: [1], 2020: [2] });
  expect((await read("site,y\nZu\u0308rich,1\n Zürich,2\n")).site).toEqual(["Zürich", "Zürich"]);
});

test.each([
  [["1", "many", "3"], /row 2 holds "many"/],
  [["(1.5)", "(2)", "3"], /row 1 holds "\(1.5\)"/],
  [["12 kg", "3 kg"], /unit/],
  [["31 mars 2024", "1 avril 2024"], /do not follow time/],
  [["east", "EAST"], /separate levels/],
  [["EU", "NA"], /"NA" in row 2 may mean a missing value/],
])("text such as %j carries a warning", async (cells, warning) => {
  expect((await summaryOf(`y,x\n${cells.map((cell) => `1,${cell}\n`).join("")}`, "x")).warning).toMatch(warning);
});

test("a large file is read whole, and a late cell can still change a column's type", async () => {
  const rows = 400_000;
  const lines = Array.from({ length: rows }, (_, at) => `${at};${at === rows - 1 ? "x7" : "007"};${at},5`);
  const { train } = (await open(`t;code;y\n${lines.join("\n")}`)).dataset;
  expect((await train.read("y")).values.every((value, at) => value === at + 0.5)).toBe(true);
  expect((await train.read("code")).texts).toEqual(["007", "x7"]);
  expect(train.columns[0].summary).toMatchObject({ min: 0, max: rows - 1, mean: (rows - 1) / 2 });
  expect(train.columns[0].summary.sd).toBeCloseTo(Math.sqrt((rows * (rows + 1)) / 12), 5);
});

test("a file that needs too much memory ends its own process alone", async () => {
  const tight = startParts({ memoryBytes: 30 * 2 ** 20 });
  const texts = Array.from({ length: 600_000 }, (_, at) => `a long and distinct text number ${at}`);
  expect(await refusalOf(tight.read(`y\n${texts.join("\n")}`))).toMatch(
    /limit of 30 MB of memory|too large for this node/,
  );
  expect(await tight.read(CLEAN)).toEqual(TABLE);
  tight.stop();
});

test("Parquet goes to and from pandas exactly", async () => {
  const { dataset } = await open("n,x,site,flag,gap,on\n1,0.1,007a,true,,2024-01-31\n2,1e-300,NA,false,3,\n");
  const script = `
import sys, decimal, pandas as pd
got = pd.read_parquet(sys.argv[1])
want = pd.DataFrame({"n": [1, 2], "x": [0.1, 1e-300], "site": ["007a", "NA"], "flag": [True, False], "gap": [None, 3.0],
  "on": pd.to_datetime(["2024-01-31", None]).as_unit("ms")})
pd.testing.assert_frame_equal(got, want, check_exact=True)
pd.DataFrame({"code": ["001", "002"], "kind": pd.Categorical(["b", None]), "day": pd.to_datetime(["2024-01-31", "2024-02-01"]),
  "price": [decimal.Decimal("0.57"), decimal.Decimal("1.15")], "y": [2**40, -1]}).set_index("day").to_parquet(sys.argv[2], compression="zstd", row_group_size=1)`;
  const saved = join(root, "saved.parquet");
  execFileSync(join(environmentPrefix, "bin/python"), [
    "-c",
    script,
    await datasets.fileAs("parquet", dataset.ref),
    saved,
  ]);
  expect((await open(readFileSync(saved))).dataset.train.names).toEqual(["day", "code", "kind", "price", "y"]);
  expect(await read(readFileSync(saved))).toEqual({
    code: ["001", "002"],
    kind: ["b", null],
    day: [19753, 19754],
    price: [0.57, 1.15],
    y: [2 ** 40, -1],
  });
});

test("a table that came in another format can be had as CSV", async () => {
  const { dataset } = await open(
    await workbook({
      A: [
        ["site", "y"],
        ['a, "b"', 0.1],
        [null, -2],
      ],
    }),
  );
  expect(readFileSync(await datasets.fileAs("csv", dataset.ref), "utf8")).toBe('site,y\n"a, ""b""",0.1\n,-2\n');
});

test("any table that is written is read back", async () => {
  const row = fc.record({
    site: fc.string({ unit: fc.constantFrom(...'ab,;"\n\t|é ') }).map((text) => `<${text}>`),
    y: fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map((value) => value + 0),
  });
  const property = fc.asyncProperty(
    fc.array(row, { minLength: 1 }),
    fc.constantFrom(",", "\t", ";"),
    async (drawn, delimiter) => {
      const rows = [{ site: "first", y: 0.5 }, ...drawn];
      const table = await read(Papa.unparse(rows, { delimiter }));
      expect(table).toEqual({ site: rows.map(({ site }) => site), y: rows.map(({ y }) => y) });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("any text is either read or refused with a message", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'xy01,,;."\n\n\r #-'), maxLength: 40 });
  const property = fc.asyncProperty(text, async (content) => {
    expect(await refusalOf(read(content))).toMatch(/\.$/);
  });
  await fc.assert(property, { seed: 2, numRuns: 150 });
});

test("the quick way with plain numbers agrees with the general one, to the last bit", async () => {
  const into = { value: 0, decimals: 0, endsInZero: false };
  const scan = (text) => scanNumber(Buffer.from(text), 0, text.length, into, (start, end) => text.slice(start, end));
  const property = fc.property(fc.stringMatching(/^-?(0|[1-9]\d{0,14})([.,]\d{1,18}(e-?\d\d?)?)?$/), (text) => {
    expect([scan(text), into.value]).toEqual([kindOf(text), numberOf(text, kindOf(text), "either")]);
  });
  await fc.assert(property, { seed: 4, numRuns: 3000 });
  for (const text of ["-", ".", "1.2.3", "1-2", "1e5", "007", "1.5e", "1.5e999"]) expect(scan(text)).toBeUndefined();
});

describe("test rows that were saved in another way", () => {
  const train = "Body mass,site,y\n1,a,2\n3,b,4\n";

  test("may spell the column names differently, where only one name can be meant", async () => {
    const { heldOut } = await open(train, { test: '"","Y","Body.mass","Site","SITE"\n"1",7,5,a,b\n' });
    expect(heldOut.names).toEqual(["y", "Body mass"]);
    expect([...(await heldOut.unseal("y")).values]).toEqual([7]);
  });

  test("never have their day and month guessed", async () => {
    const [iso, slashed] = ["day,y\n2024-01-31,1\n", "day,y\n01/02/2024,3\n"];
    expect(await refusalOf(open(iso, { test: slashed }))).toMatch(/day or the month may come first/);
    const { heldOut } = await open(iso, { test: slashed, notes: 'read: {"dates": "mdy"}' });
    expect([...(await heldOut.feature("day")).values]).toEqual([19724]);
  });

  test("are not scored with their row of totals", async () => {
    const rows = `${train}4,Total,6\n`;
    expect(await refusalOf(open(train, { test: rows }))).toBe(
      "The totals or averages of the other rows stand on line 4. Remove them.",
    );
  });
});

test.each([
  "response_col = a\nsealed_columns = b",
  "---\nresponse_cols:\n  - a\nsealed_cols:\n- b\n---\n",
  "**response_cols:**\r\n* `a`\r\n\r\nsealed_cols: []\r\n- sealed_cols: b\r\n- other",
])("dataset.md may say %j", async (notes) => {
  expect((await open("a,b,c\n1,2,3\n", { notes })).dataset.notes).toMatchObject({ responses: ["a"], sealed: ["b"] });
});
