// Files as people really save them: each is read right, or refused with options that let it through.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { zipSync } from "fflate";
import { afterAll, describe, expect, test } from "vitest";
import { asCodes, asNumbers, isoDate } from "../../compute-node/src/datasets/column.ts";
import { readTable } from "../../compute-node/src/datasets/reader/read-table.ts";
import { writeCsv } from "../../compute-node/src/datasets/reader/write-csv.ts";
import { openTable } from "../../compute-node/src/datasets/table.ts";
import { formatOfTable } from "../../src/protocol/datasets.ts";

const RUNS = 300;
const root = mkdtempSync(join(tmpdir(), "reading-"));
afterAll(() => rmSync(root, { recursive: true }));

/** The table, with `cells` as plain values by column and `said` as all its remarks and warnings. */
async function read(content, rules = {}) {
  const [folder, bytes] = [mkdtempSync(join(root, "t")), Buffer.from(content)];
  const path = join(folder, "file");
  writeFileSync(path, bytes);
  await readTable({ path, folder, rules, format: formatOfTable(bytes.toString("latin1", 0, 5)) });
  const table = await openTable(folder);
  const columns = await Promise.all(table.names.map(table.read));
  const plain = ({ values, texts, summary }) =>
    Array.from(values, (value) =>
      Number.isNaN(value) ? null : summary.type === "date" ? isoDate(value) : (texts?.[value] ?? value),
    );
  const said = [...table.remarks, ...table.columns.map(({ summary }) => summary.warning ?? "")].join(" ");
  return { ...table, said, cells: Object.fromEntries(columns.map((column) => [column.name, plain(column)])) };
}

const lines = (text) => `${text.replaceAll(" / ", "\n")}\n`;

/** Expects a refusal, and gives what its suggestion then reads. */
async function settle(content, cause, suggestion) {
  const error = await read(content).catch((thrown) => thrown);
  expect(error.message).toMatch(cause);
  expect(error.details.suggested_read).toEqual(suggestion);
  return (await read(content, suggestion)).cells;
}

describe("codes", () => {
  test("that are the same number stay apart, and are still numbers for a model", async () => {
    const table = await read(lines("g,y / 1.1,3 / 1.10,14 / 1.2,8 / 1.1,4 / 1.10,15 / 1.2,7"));
    expect(table.cells.g).toEqual(["1.1", "1.10", "1.2", "1.1", "1.10", "1.2"]);
    expect([...asNumbers(await table.read("g"))]).toEqual([1.1, 1.1, 1.2, 1.1, 1.1, 1.2]);
  });

  test("1.5 beside 1.50 among measurements is a number, with a warning, and keeps its text", async () => {
    const table = await read(lines("x,y / 1.5,3 / 1.50,14 / 2.25,8"));
    expect([table.cells.x, table.suggestedRead]).toEqual([[1.5, 1.5, 2.25], { text: ["x"] }]);
    expect(asCodes(await table.read("x")).texts).toEqual(["1.5", "1.50", "2.25"]);
  });

  test.each([
    ["250.0", "250.00"],
    ["038.9", "38.9"],
  ])("%s and %s stay apart", async (...codes) => {
    const { cells } = await read(["g,y", ...[3, 14, 4, 15].map((y, at) => `${codes[at % 2]},${y}`)].join("\n"));
    expect(cells.g).toEqual([...codes, ...codes]);
  });

  test("keep their zeros", async () => {
    const table = await read(lines("id,v,y / 007,2.10,1 / 7,1.20,5 / 10,1.20,2"));
    expect(table.cells.id).toEqual(["007", "7", "10"]);
    expect(asCodes(await table.read("v")).texts).toEqual(["1.20", "2.10"]);
  });
});

describe("a mark that may separate thousands", () => {
  test("is not decided by another column against the separator", async () => {
    const cells = await settle(lines("hour;kg / 8.30;1,250 / 9.15;2,375"), /"1,250".*ambiguous/, { decimal: "," });
    expect(cells).toEqual({ hour: [8.3, 9.15], kg: [1.25, 2.375] });
  });

  test("among decimal points is named in a warning", async () => {
    const file = lines('y / 18.4 / "19,125" / 20.125 / 17.0');
    expect((await read(file)).said).toContain('"19,125" on line 3 was read as 19125');
    expect((await read(file, { decimal: "," })).cells.y).toEqual([18.4, 19.125, 20.125, 17]);
  });
});

describe("rows that are not data", () => {
  const ROWS = "ash,12.5,31 / elm,15.25,47 / oak,9.75,22 / yew,20.5,58 / fir,11.1,35";
  const Y = [31, 47, 22, 58, 35];

  test.each([
    `${ROWS} / Total,69.1,193`,
    `${ROWS} / 合計,69.1,193`,
    `${ROWS} / ,69.1,193`,
    `${ROWS} / Alle,,193`,
    `${ROWS} / Mittelwert,13.82,38.6`,
    `${ROWS} /  / Summe,69.1,193 / Mean,13.82,38.6`,
    `${ROWS} / Mean,13.82,38.6 / Min,9.75,22 / Max,20.5,58 / n,5,5`,
    `Ensemble,69.1,193 / ${ROWS}`,
    `Moyenne,13.82,38.6 / ${ROWS}`,
    "ash,12.5,31 / elm,15.25,47 / A,27.75,78 / oak,9.75,22 / yew,20.5,58 / fir,11.1,35 / B,41.35,115 / All,69.1,193",
    "A,27.75,78 / ash,12.5,31 / elm,15.25,47 / B,41.35,115 / oak,9.75,22 / yew,20.5,58 / fir,11.1,35",
    `${ROWS} /  / Source: Forest survey, 2020`,
    `${ROWS} / ,, / Quelle,, / Stand Mai,,`,
    `${ROWS} / Note: heights are in metres,,`,
    `${ROWS} / Total,69.1,193 /  / Source: the office`,
  ])("are left out with a remark: %s", async (rows) => {
    const { cells, said } = await read(lines(`tree,x,y / ${rows}`));
    expect(cells.y).toEqual(Y);
    expect(said).toMatch(/Left out as .*lines? \d/);
  });

  test("are asked about when an unmarked outlier equals the sum in only one column", async () => {
    const rows = Array.from(
      { length: 60 },
      (_, at) => `${Math.sin(at).toFixed(6)},${(1 + Math.cos(at) / 9).toFixed(6)}`,
    );
    const file = ["x,y", "0.731204,60", ...rows].join("\n");
    await expect(read(file)).rejects.toMatchObject({ details: { suggested_read: { drop_rows: [2] } } });
    expect((await read(file, { keep_rows: [2] })).rows).toBe(61);
  });

  test("are found among gains and losses, whose sum is small", async () => {
    const file = lines("k,a,b / p,1.25,-3.5 / q,-2.5,2.25 / r,3.75,4.1 / s,-2.1,-1.6 / Gesamt,0.4,1.25");
    expect((await read(file)).rows).toBe(4);
  });

  test("stay if they are said to be data", async () => {
    expect((await read(lines(`tree,x,y / ${ROWS} / Total,69.1,193`), { keep_rows: [7] })).rows).toBe(6);
  });

  test.each([
    "x,y / 1,10 / 2,20 / 3,30",
    "x,y / 1,1 / 2,1 / 3,2 / 4,3 / 5,5 / 6,8",
    "a,y / -1,5 / 1,7 / -1,4 / 1,9 / 0,6",
    "k,a,b,c,d / poor,1,1,1,1 / average,2,4,2,4 / good,5,5,5,5 / poor,2,1,2,1 / good,5,4,5,4 / average,3,3,3,3",
    "dose,y / 24.25,0.9 / 24.25,0.8 / 48.5,0.7 / 48.5,0.8 / 48.5,0.6 / 97,0.5 / 97,0.4 / 97,0.5 / 194,0.2",
    "k,y / Total,4 / b,9 / c,2",
  ])("are not found where there are none: %s", async (file) =>
    expect((await read(lines(file))).rows).toBe(file.split(" / ").length - 1),
  );
});

test.each([
  ["a,1.5,2 / b,2.5,3 / c,0.5,9", /no header/, { header: 0 }, { column_1: ["a", "b", "c"], column_3: [2, 3, 9] }],
  [
    "k,y / a,12.5 / b,40.25 / c,9.75 / d,20.5 / Median,16.5",
    /totals or averages/,
    { drop_rows: [6] },
    { k: [..."abcd"] },
  ],
  ["k,y / a,12.5 / b,40.25 / c,9.75 / Total,62.5 / d,20.5", /totals/, { drop_rows: [5] }, { k: [..."abcd"] }],
  ["08:30,a / 09:15,b / 10:00,c", /no header/, { header: 0 }, { column_2: ["a", "b", "c"] }],
  ["k,x,y / a,1,2 / b,3,7 /  / Sites / site,n / u,5 / v,9", /second table.*line 6/, { last_row: 3 }, { y: [2, 7] }],
  ["k,x,y / a,1,2 / b,3,7 / ,, / ,, / site,n, / u,5, / v,9,", /second table.*line 6/, { last_row: 3 }, { y: [2, 7] }],
  ["k,y / a,2 / b,7 /  / site,n / u,5 / v,9", /second table.*line 5/, { last_row: 3 }, { y: [2, 7] }],
  ["k,y,,site,n / a,2,,u,5 / b,7,,v,9 / ,,,w,1", /second table.*column 4/, { last_column: 2 }, { y: [2, 7] }],
  ["k,x,y / a,1,2 / b,3,7 / site,n,m / u,5,1", /second table.*line 4/, { last_row: 3 }, { y: [2, 7] }],
  ["k,y,,k,y / a,2,,u,5 / b,7,,v,9", /second table.*column 4/, { last_column: 2 }, { y: [2, 7] }],
  ["x,y / kg,m / 1,2 / 3,4", /units/, { drop_rows: [2] }, { x: [1, 3] }],
  ["x,y / 1,2 / x,y / 3,4 / 5 / 6,9", /repeated on line 3/, { drop_rows: [3], keep_rows: [5] }, { y: [2, 4, null, 9] }],
  [
    "k,y / a,1 / Smith, J,2 / c,9",
    /3 fields on line 3/,
    { keep_rows: [3] },
    { k: ["a", "Smith, J", "c"], y: [1, 2, 9] },
  ],
  ["a,b,y / u,v,1 / u,v, w,2 / u,v,9", /4 fields/, { keep_rows: [3] }, { b: ["v", "v, w", "v"], y: [1, 2, 9] }],
  ["x,y / 3,4,redone / 1,2 / 5,9", /3 fields/, { keep_rows: [2] }, { y: [4, 2, 9], column_3: ["redone", null, null] }],
  ["k,x,y / a,1,2 / b,3,7 / An old oak by the river, north,5,1", /4 fields/, { keep_rows: [4] }, { y: [2, 7, 1] }],
  ["k,x,y / a,1,2 / Second site / b,3,7 / c,9,1", /1 field/, { drop_rows: [3] }, { y: [2, 7, 1] }],
  ['x,y / 1,2 / "3,4 / 5,7', /quoted field on line 3/, { keep_rows: [3] }, { x: [1, 3, 5], y: [2, 4, 7] }],
  ["x  y / 1.5  2 /  2.5 3", /spaces/, { delimiter: " " }, { x: [1.5, 2.5], y: [2, 3] }],
  ["y / 1,5 / 2,5", /2 fields/, { delimiter: ";" }, { y: [1.5, 2.5] }],
  ["d,y / 01/02/2024,1 / 03/02/2024,5", /day or the month/, { dates: "dmy" }, { d: ["2024-02-01", "2024-02-03"] }],
])("%s is refused, and then read as suggested", async (file, cause, suggestion, cells) => {
  expect(await settle(lines(file), cause, suggestion)).toMatchObject(cells);
});

test("the second of two tables can be chosen, and an empty column alone does not split one", async () => {
  const second = { site: ["u", "v"], n: [5, 9] };
  expect((await read(lines("k,y / a,2 / b,7 /  / site,n / u,5 / v,9"), { header: 5 })).cells).toEqual(second);
  expect((await read(lines("k,y,,site,n / a,2,,u,5 / b,7,,v,9 / c,1,,,"), { first_column: 4 })).cells).toEqual(second);
  expect((await read(lines("k,y,,site,n / a,2,,u,5 / b,7,,v,9"))).names).toEqual(["k", "y", "site", "n"]);
});

test("nothing is suggested for a row of data whose fields cannot be placed", async () => {
  for (const row of ["u,v,w,2", "u,v,w,x", "u,v,1,250"]) {
    const error = await read(lines(`a,b,y / u,v,1 / ${row} / u,v,9`)).catch((thrown) => thrown);
    expect([error.code, error.details]).toEqual(["invalid_table", {}]);
  }
});

test("another encoding is suggested, never guessed", async () => {
  const excel = Buffer.from("site;y\r\nZ\xfcrich \x80;1,5\r\n", "latin1");
  expect(await settle(excel, /not UTF-8/, { encoding: "windows-1252" })).toEqual({ site: ["Zürich €"], y: [1.5] });
  const unicode = Buffer.from("\ufeffsite\ty\r\né\t2\r\n", "utf16le");
  expect(await settle(unicode, /not UTF-8/, { encoding: "utf-16le" })).toEqual({ site: ["é"], y: [2] });
});

test.each([
  [lines("x,y, / 1,2,a / 3,4,b"), { column_3: ["a", "b"] }, /Column 3 has no name/],
  [lines('"x","y" / "r1",1,2 / "r2",3,4'), { column_1: ["r1", "r2"], x: [1, 3] }, /one field fewer/],
  [lines("x,x,y / 1,2,3"), { x: [1], x_2: [2] }, /repeats the name "x"/],
  [lines(`${"q".repeat(300)},y / 1,2`), { [`${"q".repeat(200)}…`]: [1] }, /was cut/],
  ["x,y\r1,2\r3,4\n", { y: [2, 4] }, /^/],
  [gzipSync("x,y\n1,2\n"), { y: [2] }, /gzip/],
  [lines("sex,y / f,1 / NA,NA / m,3"), { sex: ["f", null, "m"] }, /"NA" in "sex" was read as a missing value/],
  [lines("country,y / ZA,1 / NA,7"), { country: ["ZA", "NA"] }, /may mean a missing value/],
  [lines("d,y / 01/02/2024,1 / 01/13/2024,5"), { d: ["2024-01-02", "2024-01-13"] }, /month first/],
  [lines('d,y / 31-Jan-24,1 / "Feb 1, 2024 1:30 PM",5'), { d: ["2024-01-31", "2024-02-01T13:30:00"] }, /two digits/],
  [lines("d,y / 2024-01-31T23:30:00-01:00,1"), { d: ["2024-02-01T00:30:00"] }, /UTC/],
  [lines("d,y / 2024-02-28,1 / 2024-02-30,2"), { d: ["2024-02-28", "2024-02-30"] }, /row 2 holds "2024-02-30"/],
  [lines('d,y / "Friday, January 5, 2024",1 / 2024-Feb-06,5'), { d: ["2024-01-05", "2024-02-06"] }, /^/],
  [
    lines("d,y / 16. 2. 2024,1 / 2024年3月5日,5 / 04/2024,2"),
    { d: ["2024-02-16", "2024-03-05", "2024-04-01"] },
    /day first/,
  ],
  [lines("d,y / Jan-24,1 / Feb-24,5"), { d: ["Jan-24", "Feb-24"] }, /do not follow time/],
  [lines("k,y / a,<0.5 / b,1.2 / c,3"), { k: ["a", "b", "c"] }, /row 1 holds "<0.5"/],
  [lines("k,g,y / a,p,2 / b,q,7 /  / c,p, / u,q,1"), { y: [2, 7, null, 1] }, /Empty rows/],
])("an odd file is read, with a remark (%#)", async (file, cells, remark) => {
  expect(await read(file)).toMatchObject({ cells, said: expect.stringMatching(remark) });
});

test("stated options hold", async () => {
  const rules = { header: 2, text: ["id"], missing: ["-999", "?"] };
  const { cells } = await read(lines("a,b,c / id,k,y / 1.0,?,-999 / 2,u,4"), rules);
  expect(cells).toEqual({ id: ["1.0", "2"], k: [null, "u"], y: [null, 4] });
});

test("what the first release stored keeps its rows and levels", async () => {
  const file = lines("id;d;sex;kg;h / 007;01/02/2024;NA;1,250;8.3 / 7;03/02/2024;f;2,375;NA / 8;x;Total;3,625;8.3");
  expect((await read(file, { isFrozen: true })).cells).toEqual({
    id: [7, 7, 8],
    d: ["01/02/2024", "03/02/2024", "x"],
    sex: ["NA", "f", "Total"],
    kg: [1250, 2375, 3625],
    h: [8.3, null, 8.3],
  });
});

test("no text becomes a formula in a spreadsheet", async () => {
  const { folder } = await read(lines("=name,y / =1+1,-2 / @a,3 / -,4"));
  await writeCsv({ folder, path: join(folder, "out.csv") });
  expect(readFileSync(join(folder, "out.csv"), "utf8")).toBe(lines(`"'=name",y / "'=1+1",-2 / "'@a",3 / -,4`));
});

describe("a workbook", () => {
  /** A cell is a number, a text, or `[attributes, content]`. Styles 1 to 4 show a date, a duration and two codes. */
  function workbook(sheets, after = "") {
    const cell = (value) => {
      if (Array.isArray(value)) return `<c ${value[0]}>${value[1]}</c>`;
      return typeof value === "number" ? `<c><v>${value}</v></c>` : `<c t="inlineStr"><is><t>${value}</t></is></c>`;
    };
    const names = Object.keys(sheets);
    const each = (write) => names.map(write).join("");
    const rowsOf = (rows) => rows.map((cells) => `<row>${cells.map(cell).join("")}</row>`).join("");
    const files = {
      "xl/workbook.xml": `<workbook>${each((name) => `<sheet name="${name}" r:id="${name}"/>`)}</workbook>`,
      "xl/_rels/workbook.xml.rels": `<R><Relationship Type="/styles" Target="/xl/s.xml"/>${each((name) => `<Relationship Id="${name}" Target="${name}.xml"/>`)}</R>`,
      "xl/s.xml": `<s><numFmts><numFmt numFmtId="164" formatCode="0000"/><numFmt numFmtId="165" formatCode="000\\-00"/></numFmts>
        <cellXfs>${[0, 14, 46, 164, 165].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></s>`,
      ...Object.fromEntries(names.map((name) => [`xl/${name}.xml`, `<w>${rowsOf(sheets[name])}${after}</w>`])),
    };
    return zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));
  }

  test("gives merged labels to each row, dates as dates, durations in hours, and text as text", async () => {
    const [date, duration] = [
      ['s="1"', "<v>45322</v>"],
      ['s="2"', `<v>${40 / 24}</v>`],
    ];
    const rows = [
      ["g", "code", "day", "took"],
      ["a", "1.10", date, duration],
      ["", "1.1", date, 2],
    ];
    expect((await read(workbook({ A: rows }, '<mergeCell ref="A2:A3"/>'))).cells).toEqual({
      g: ["a", "a"],
      code: ["1.10", "1.1"],
      day: ["2024-01-31", "2024-01-31"],
      took: [40, 2],
    });
  });

  test("gives codes as their format shows them, unless the first release stored it", async () => {
    const rows = [["id", "zip"], ...[7, 123456].map((id) => [3, 4].map((style) => [`s="${style}"`, `<v>${id}</v>`]))];
    expect((await read(workbook({ A: rows }))).cells).toEqual({ id: ["0007", "123456"], zip: ["000-07", "1234-56"] });
    expect((await read(workbook({ A: rows }), { isFrozen: true })).cells.zip).toEqual([7, 123456]);
  });

  test("keeps a cell whose text is an equals sign", async () => {
    const rows = [
      ["relation", "y"],
      ["=", 1],
      ["~", 2],
      ["=", 4],
    ];
    expect((await read(workbook({ A: rows }))).cells.relation).toEqual(["=", "~", "="]);
  });

  test("names formulas that have no value", async () => {
    const rows = [
      ["x", "y"],
      [1, ["", "<f>A2*2</f><v/>"]],
      [2, ["", "<f>A3*2</f><v>4</v>"]],
    ];
    expect(await settle(workbook({ A: rows }), /formulas on row 2/, { missing: ["="] })).toEqual({
      x: [1, 2],
      y: [null, 4],
    });
  });

  test("is read from its one large sheet, or from the one named", async () => {
    const [small, large] = [
      [["n"], [4]],
      [["y"], [1], [5], [2], [9]],
    ];
    expect((await read(workbook({ Notes: small, Data: large }))).said).toContain('"Data" was read, and not "Notes"');
    expect((await read(workbook({ Notes: small, Data: large }), { sheet: "Notes" })).cells).toEqual({ n: [4] });
    expect(await settle(workbook({ A: large, B: large }), /several sheets/, { sheet: "A" })).toEqual({
      y: [1, 5, 2, 9],
    });
  });
});

test("a random table in a random dialect reads back exactly, or is refused", async () => {
  const pad = (number) => String(number).padStart(2, "0");
  const row = fc.record({
    site: fc.string({ unit: fc.constantFrom(...'ab,;"\n\t|é #') }).map((text) => `<${text}>`),
    id: fc.nat(999).map((number) => `0${number}`),
    day: fc.integer({ min: -20_000, max: 30_000 }).map(isoDate),
    n: fc.option(fc.integer({ min: -2e6, max: 2e6 }), { freq: 8 }),
    y: fc.tuple(fc.integer({ min: -1e7, max: 1e7 }), fc.nat(4)).map(([digits, decimals]) => digits / 10 ** decimals),
  });
  const dialect = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t", "|"),
    decimal: fc.constantFrom(".", ","),
    dates: fc.constantFrom("ymd", "dmy", "mdy"),
    lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
    missing: fc.constantFrom("", "NA"),
    quotesAll: fc.boolean(),
    before: fc.constantFrom("", "\ufeff", "A title\n\n", "# a comment\n"),
    after: fc.constantFrom("", "\n", "\n\n"),
  });
  let refusals = 0;
  const property = fc.asyncProperty(fc.array(row, { minLength: 2, maxLength: 12 }), dialect, async (rows, style) => {
    const { delimiter, decimal, dates, lineEnd, missing, quotesAll, before, after } = style;
    const field = (text) =>
      quotesAll || /["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
    const date = ([y, m, d]) =>
      ({ ymd: `${y}-${m}-${d}`, dmy: `${pad(d)}.${pad(m)}.${y}`, mdy: `${+m}/${+d}/${y}` })[dates];
    const written = rows.map(({ site, id, day, n, y }) => [
      site,
      id,
      date(day.split("-")),
      String(n ?? missing),
      String(y).replace(".", decimal),
    ]);
    const names = ["site", "id", "day", "n", "y"];
    const file =
      before.replaceAll("\n", lineEnd) +
      [names, ...written].map((cells) => cells.map(field).join(delimiter)).join(lineEnd) +
      after;
    const table = await read(file).catch((error) => {
      refusals++;
      expect(error.details.suggested_read).toBeDefined();
      return read(file, {
        decimal,
        dates: dates === "mdy" ? dates : "dmy",
        keep_rows: error.details.suggested_read.drop_rows,
      });
    });
    expect(table.cells).toEqual(Object.fromEntries(names.map((name) => [name, rows.map((each) => each[name])])));
  });
  await fc.assert(property, { seed: 7, numRuns: RUNS });
  expect(refusals).toBeLessThan(RUNS / 5);
});
