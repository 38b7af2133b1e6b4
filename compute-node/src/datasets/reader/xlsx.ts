// The parts of an .xlsx file that hold cells. Workbook libraries hide merged ranges, number formats, or formulas that
// have no value, and each of those decides what a cell means.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { unzipSync } from "fflate";
import { Parser } from "saxen";
import { isoDate } from "../column.ts";
import type { Cell } from "./source.ts";

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** By row and column from 0, with holes. */
  rows: (Cell | undefined)[][];
  /** Such as A2:A4. */
  merges: string[];
  /** The rows, from 1, with a formula that has no value, as programs other than spreadsheets write them. Such a cell is empty. */
  uncalculated: Set<number>;
  /** The first cell that held a duration. */
  duration?: string;
}

type Attributes = Record<string, string | undefined>;
/** `digits` is the pattern of a code, such as 0000 or 000-00. */
type Shown = "date" | "time" | "duration" | { digits: string } | undefined;

interface Visitor {
  open?(tag: string, attributes: () => Attributes): void;
  text?(text: string, tag: string): void;
  close?(tag: string): void;
}

/** Tags come without their namespace prefix. Phonetic guides are passed over. */
function walk(xml: Uint8Array | undefined, { open, text, close }: Visitor): void {
  if (!xml) return;
  const local = (name: string) => name.slice(name.indexOf(":") + 1);
  let [tag, isGuide] = ["", false];
  const parser = new Parser();
  parser.on("openTag", (name, attributes, decode) => {
    tag = local(name);
    isGuide ||= tag === "rPh";
    open?.(tag, () =>
      tag === "c"
        ? attributes()
        : Object.fromEntries(Object.entries(attributes()).map(([key, value]) => [local(key), decode(value)])),
    );
  });
  parser.on("text", (value, decode) => isGuide || text?.(decode(value), tag));
  parser.on("closeTag", (name) => {
    tag = "";
    isGuide &&= local(name) !== "rPh";
    close?.(local(name));
  });
  parser.parse(new TextDecoder().decode(xml));
}

function elements(xml: Uint8Array | undefined, wanted: string, within?: string): Attributes[] {
  const found: Attributes[] = [];
  let isWithin = !within;
  walk(xml, {
    open(tag, attributes) {
      isWithin ||= tag === within;
      if (isWithin && tag === wanted) found.push(attributes());
    },
    close(tag) {
      isWithin &&= tag !== within;
    },
  });
  return found;
}

const unescaped = (text: string): string =>
  text.replace(/_x([0-9A-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

function sharedTexts(xml: Uint8Array | undefined): string[] {
  const texts: string[] = [];
  walk(xml, {
    open: (tag) => tag === "si" && texts.push(""),
    text(text, tag) {
      if (tag === "t") texts[texts.length - 1] += text;
    },
  });
  return texts.map(unescaped);
}

/** What a number format shows. Those with no code are built in: ECMA-376, part 1, 18.8.30. */
function shownBy(id: number, code: string | undefined): Shown {
  if (code === undefined) {
    if (id === 46) return "duration";
    if ((id >= 18 && id <= 21) || id === 45 || id === 47) return "time";
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "date" : undefined;
  }
  if (/\[(h+|m+|s+)\]/i.test(code)) return "duration";
  const letters = code.replace(/"[^"]*"|\[[^\]]*\]|[\\_*].|general/gi, "");
  return /[dy]/i.test(letters) ? "date" : /[hs]/i.test(letters) ? "time" : /m/i.test(letters) ? "date" : undefined;
}

/** The pattern of a format that pads whole numbers with zeros, as those of ids and postal codes do. */
function paddingOf(code = ""): Shown {
  const digits = code
    .replace(/;.*|\[[^\]]*\]|[_*].|"[^"]*[^" -][^"]*"/g, "")
    .replace(/["\\]/g, "")
    .trim();
  return /^0[0 -]*0$/.test(digits) ? { digits } : undefined;
}

function padded(value: number, digits: string): string {
  const places = digits.replace(/[^0]/g, "").length;
  const own = [...String(value).padStart(places, "0")];
  return own.splice(0, own.length - places).join("") + digits.replace(/0/g, () => own.shift() ?? "");
}

/** The row and column, from 0, of a cell such as B7. */
export function placeOfCell(name: string): [row: number, column: number] {
  let [at, column] = [0, 0];
  for (; name.charCodeAt(at) >= 65; at++) column = column * 26 + name.charCodeAt(at) - 64;
  return [Number(name.slice(at)) - 1, column - 1];
}

const LAST = { row: 1_048_575, column: 16_383 };

function readSheet(xml: Uint8Array | undefined, sheet: Sheet, texts: string[], styles: Shown[], epoch: number): Sheet {
  let [row, column, text, hasFormula] = [-1, -1, "", false];
  let cell: Attributes = {};

  function valueOfCell(): Cell {
    const { t: type = "n", s: style } = cell;
    if (text === "") return "";
    if (type === "s") return texts[Number(text)] ?? "";
    if (type === "b") return String(text === "1");
    if (type !== "n") return type === "e" ? "" : unescaped(text);
    const [value, shown] = [Number(text), styles[Number(style)]];
    if (!Number.isFinite(value)) return text;
    if (typeof shown === "object")
      return Number.isSafeInteger(value) && value >= 0 ? padded(value, shown.digits) : value;
    if (shown === "date" && value >= 0 && value < 3e6)
      return isoDate(value - epoch + Number(epoch > 25_000 && value < 60));
    if (shown === "time" && value >= 0 && value < 1)
      return new Date(Math.round(value * 864e5)).toISOString().replace(/^.*T|(\.000)?Z$/g, "");
    if (shown !== "duration" && shown !== "time") return value;
    sheet.duration ??= cell.r ?? "";
    return Number((value * 24).toPrecision(12));
  }

  walk(xml, {
    open(tag, attributes) {
      if (tag === "row") [row, column] = [Number(attributes().r ?? row + 2) - 1, -1];
      else if (tag === "f") hasFormula = true;
      else if (tag === "mergeCell") sheet.merges.push(attributes().ref ?? "");
      else if (tag === "c") {
        cell = attributes();
        [column, text, hasFormula] = [cell.r ? placeOfCell(cell.r)[1] : column + 1, "", false];
      }
    },
    text(part, tag) {
      if (tag === "v" || tag === "t") text += part;
    },
    close(tag) {
      if (tag !== "c") return;
      const value = valueOfCell();
      if (hasFormula && text === "" && (cell.t ?? "n") === "n") sheet.uncalculated.add(row + 1);
      else if (value === "") return;
      if (!(row <= LAST.row && column <= LAST.column)) throw new Error("A cell lies outside the sheet.");
      sheet.rows[row] ??= [];
      (sheet.rows[row] as Cell[])[column] = value;
    },
  });
  return sheet;
}

export function readWorkbook(path: string, { padsCodes }: { padsCodes: boolean }): Sheet[] {
  const files = unzipSync(readFileSync(path), { filter: ({ name }) => /^xl\/.*\.(xml|rels)$/.test(name) });
  const workbook = files["xl/workbook.xml"];
  if (!workbook) throw new Error("The archive has no workbook.");
  const links = elements(files["xl/_rels/workbook.xml.rels"], "Relationship");
  const part = (link: Attributes | undefined) => files[posix.resolve("/xl", link?.Target ?? "").slice(1)];
  const partOfType = (type: string) => part(links.find(({ Type }) => Type?.endsWith(`/${type}`)));
  const codes = new Map(
    elements(partOfType("styles"), "numFmt", "numFmts").map((format) => [format.numFmtId, format.formatCode]),
  );
  const styles = elements(partOfType("styles"), "xf", "cellXfs").map(
    ({ numFmtId }) =>
      shownBy(Number(numFmtId), codes.get(numFmtId)) ?? (padsCodes ? paddingOf(codes.get(numFmtId)) : undefined),
  );
  const texts = sharedTexts(partOfType("sharedStrings"));
  // The serial number of 1970-01-01. Old Macs count from 1904.
  const epoch = /^(1|true)$/.test(elements(workbook, "workbookPr")[0]?.date1904 ?? "") ? 24_107 : 25_569;
  return elements(workbook, "sheet").map(({ name = "", id, state = "visible" }) => {
    const sheet: Sheet = { name, isHidden: state !== "visible", rows: [], merges: [], uncalculated: new Set() };
    return readSheet(part(links.find(({ Id }) => Id === id)), sheet, texts, styles, epoch);
  });
}
