// The node's dataset parts on real files, with no Worker.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeZip } from "client-zip";
import { createCachedUploads } from "../../compute-node/src/datasets/cached-uploads.ts";
import { createDatasets, refOf } from "../../compute-node/src/datasets/datasets.ts";
import { createTableCache } from "../../compute-node/src/datasets/table-cache.ts";
import { createFolders } from "../../compute-node/src/folders.ts";
import { createWatchdog } from "../../compute-node/src/sandbox/watchdog.ts";
import { checkInterface } from "../../compute-node/src/stan/binding/bind.ts";
import { temporaryFolder } from "../support/product.ts";

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export function startParts({ memoryBytes = 2 ** 31 } = {}) {
  const root = temporaryFolder();
  const limits = { memoryBytes, processes: 16, diskBytes: 2 ** 33 };
  const settings = { stateDir: root, resultsDir: root, datasetsDir: join(root, "datasets"), limits };
  const node = {
    settings,
    folders: createFolders(settings),
    watchdog: createWatchdog(limits),
  };
  const uploads = createCachedUploads(node);
  const cache = createTableCache(node, uploads);
  const datasets = createDatasets(node, cache, uploads, checkInterface);
  let serial = 0;

  async function open(train, { test, notes = "" } = {}) {
    const name = `set${serial++}`;
    const place = (file, content) => cache.snapshot(null, write(join(settings.datasetsDir, name, file), content));
    const dataset = await datasets.open(refOf(name, await place("train.csv", train), "", notes));
    const heldOut = test && (await datasets.openTest(dataset, (await place("protected/test.csv", test)).sha256));
    return { dataset, heldOut };
  }

  /** The table as plain values by column, with null for a missing cell. */
  async function read(content) {
    const { train } = (await open(content)).dataset;
    const columns = await Promise.all(train.names.map((name) => train.read(name)));
    const plain = ({ values, texts }) =>
      Array.from(values, (value) => (Number.isNaN(value) ? null : (texts?.[value] ?? value)));
    return Object.fromEntries(columns.map((column) => [column.name, plain(column)]));
  }

  return { root, cache, datasets, open, read, stop: () => rmSync(root, { recursive: true }) };
}

/** The message and hint with which `work` is refused. */
export const refusalOf = (work) =>
  work.then(
    () => "It was not refused.",
    (error) => (error.hint === undefined ? Promise.reject(error) : `${error.message} ${error.hint}`),
  );

export function form(parts) {
  const body = new FormData();
  for (const [name, content] of Object.entries(parts)) body.append(name, new Blob([content]), `${name}.csv`);
  return { method: "POST", body };
}

/** An .xlsx file with a sheet for each list of rows. */
export async function workbook(sheets) {
  const names = Object.keys(sheets);
  const cell = (row) => (value, at) => {
    const place = `${String.fromCharCode(65 + at)}${row + 1}`;
    if (value === null) return "";
    return typeof value === "number"
      ? `<c r="${place}"><v>${value}</v></c>`
      : `<c r="${place}" t="inlineStr"><is><t>${value}</t></is></c>`;
  };
  const rowsOf = (rows) =>
    rows.map((cells, row) => `<row r="${row + 1}">${cells.map(cell(row)).join("")}</row>`).join("");
  const types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const each = (item) => names.map(item).join("");
  const files = [
    [
      "xl/workbook.xml",
      `<workbook xmlns:r="${types}"><sheets>${each((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="s${at}"/>`)}</sheets></workbook>`,
    ],
    [
      "xl/_rels/workbook.xml.rels",
      `<Relationships>${each((_, at) => `<Relationship Id="s${at}" Type="${types}/worksheet" Target="worksheets/sheet${at}.xml"/>`)}</Relationships>`,
    ],
    ...names.map((name, at) => [
      `xl/worksheets/sheet${at}.xml`,
      `<worksheet><sheetData>${rowsOf(sheets[name])}</sheetData></worksheet>`,
    ]),
  ];
  return new Response(makeZip(files.map(([name, input]) => ({ name, input })))).bytes();
}
