// What Fermiac reads in dataset.md. The rest of the file is for people and models.
import { FermiacError } from "../../../src/protocol/errors.ts";
import { suggest } from "./naming.ts";
import { tidy } from "./reader/cells.ts";
import { quote } from "./reader/source.ts";

export interface Notes {
  responses: string[];
  sealed: string[];
  maxEvaluations: number | null;
  /** The Stan declarations under `## Data Interface`, as a data block. */
  dataInterface?: string;
}

export const badNotes = (message: string, hint: string): FermiacError =>
  new FermiacError("invalid_dataset_md", message, hint);

const MOST_RESPONSES = 100;

/** A setting may be dressed in Markdown: a bullet, bold or backticks. Its value may be a list on the lines below. */
const SETTING =
  /^[ \t>*+`-]*(response_col|sealed_col|max_evaluation)(?:umn)?s?[*`]*[ \t]*[:=]\**(?:[ \t]*((?:\r?\n[ \t]*[-*][ \t].*)+)|(.*))$/gim;

const bare = (text: string): string => tidy(text.replace(/^[\s`*"']+/, "")).replace(/(?<![`*"'])[`*"']+$/, "");

function columnsIn(setting: string, value: string, columns: string[]): string[] {
  if (columns.includes(bare(value))) return [bare(value)];
  if (bare(value) === "[]") return [];
  const names = bare(value.replace(/\s#.*/, ""))
    .replace(/^\[(.*)\]$/, "$1")
    .split(",")
    .map(bare);
  const unknown = names.find((name) => !columns.includes(name));
  if (unknown === undefined) return names;
  throw badNotes(
    `dataset.md names ${quote(unknown)} under ${setting}, which is not a column.`,
    suggest(unknown, columns, "columns"),
  );
}

function capIn(value: string): number {
  const digits = bare(value.replace(/\s#.*/, ""));
  if (/^\d{1,9}$/.test(digits)) return Number(digits);
  throw badNotes(
    `max_evaluations in dataset.md is ${quote(digits)}, not a whole number.`,
    "Write, for example, max_evaluations: 20.",
  );
}

function interfaceIn(text: string): string | undefined {
  const section = text.split(/^#+[ \t]*Data Interface.*$/im)[1]?.split(/^#{1,2} /m)[0];
  const code = section?.split(/^[ \t]*```.*$/m)[1];
  return code && (/^[ \t]*data\s*\{/m.test(code) ? code : `data {${code}\n}`);
}

export function readNotes(text: string, columns: string[]): Notes {
  const settings = [...text.matchAll(SETTING)].flatMap(([, key = "", list, line = ""]) =>
    (list?.split(/\n[ \t]*[-*]/).slice(1) ?? [line]).map((value) => ({ key: key.toLowerCase(), value })),
  );
  const valuesOf = (wanted: string) => settings.filter(({ key }) => key === wanted).map(({ value }) => value);
  const listed = (key: string) => [...new Set(valuesOf(key).flatMap((value) => columnsIn(`${key}s`, value, columns)))];
  const [named, caps] = [listed("response_col"), valuesOf("max_evaluation").map(capIn)];
  if (named.length > MOST_RESPONSES) {
    throw badNotes(
      `dataset.md names ${named.length} responses, over the limit of ${MOST_RESPONSES}.`,
      "Put the table in long form, with a row for each value.",
    );
  }
  return {
    responses: named.length > 0 ? named : columns.includes("y") ? ["y"] : columns.slice(-1),
    sealed: listed("sealed_col"),
    maxEvaluations: caps.length > 0 ? Math.min(...caps) : null,
    dataInterface: interfaceIn(text),
  };
}
