// What Fermiac reads in dataset.md. The rest of the file is for people and models.
import { z } from "zod";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { type ReadOptions, readOptionsSchema } from "../../../src/protocol/read-options.ts";
import { suggest } from "./naming.ts";
import { bare, type Line, linesOf, type Setting } from "./notes-lines.ts";
import { quote } from "./reader/source.ts";

export interface Notes {
  responses: string[];
  /** False when the response is only the default: `y`, else the last column. */
  namesResponses: boolean;
  sealed: string[];
  /** Columns that stay features although they look computed from a response. */
  features: string[];
  maxEvaluations: number | null;
  /** The Stan declarations under `## Data Interface`, as a data block. */
  dataInterface?: string;
  /**
   * The error for a line that may be meant as a setting but cannot be read as one. It blocks an upload and a held-out
   * score.
   */
  fault?: FermiacError;
  remarks: string[];
}

export const badNotes = (message: string, hint: string): FermiacError =>
  new FermiacError("invalid_dataset_md", message, hint);

const MOST = { responses: 100, remarks: 5 };
const EXAMPLES: Record<Setting, string> = {
  response_cols: "response_cols: a, b",
  sealed_cols: "sealed_cols: c, d",
  feature_cols: "feature_cols: e, f",
  max_evaluations: "max_evaluations: 20",
  read: 'read: {"delimiter": ";"}',
};

const withoutComment = (value: string): string => bare(value.replace(/\s#.*/, ""));

/** The names in a line's value, whether or not they are columns. */
const namesIn = ({ values }: Line, columns: string[]): string[] =>
  values.flatMap((value) => {
    if (columns.includes(bare(value))) return bare(value);
    const list = withoutComment(value).replace(/^\[(.*)\]$/, "$1");
    return bare(value) === "[]" ? [] : list.split(",").map(bare);
  });

const capIn = ({ values }: Line): number => Number(/^\d{1,9}$/.exec(withoutComment(values.join()))?.[0]);

function isReadable(line: Line, columns: string[]): boolean {
  if (line.setting === "read") return line.values.join().trim().replace(/^`+/, "").startsWith("{");
  if (line.setting === "max_evaluations") return !Number.isNaN(capIn(line));
  return namesIn(line, columns).every((name) => columns.includes(name));
}

function badValue(line: Line, columns: string[]): FermiacError {
  if (line.setting === "max_evaluations") {
    const message = `max_evaluations in dataset.md is ${quote(withoutComment(line.values.join()))}, not a whole number.`;
    return badNotes(message, `Write, for example, ${EXAMPLES.max_evaluations}.`);
  }
  const unknown = namesIn(line, columns).find((name) => !columns.includes(name)) ?? "";
  return badNotes(
    `dataset.md names ${quote(unknown)} under ${line.setting}, which is not a column.`,
    suggest(unknown, columns, "columns"),
  );
}

const unclear = ({ number, text }: Line, setting: Setting): FermiacError =>
  badNotes(
    `Line ${number} of dataset.md, ${quote(text)}, looks like the setting ${setting} but cannot be read as it.`,
    `Write it as "${EXAMPLES[setting]}" on a line of its own, or reword the line.`,
  );

function interfaceIn(text: string): string | undefined {
  const section = text.split(/^#+[ \t]*Data Interface.*$/im)[1]?.split(/^#{1,2} /m)[0];
  const code = section?.split(/^[ \t]*```.*$/m)[1];
  return code && (/^[ \t]*data\s*\{/m.test(code) ? code : `data {${code}\n}`);
}

export function readNotes(text: string, columns: string[]): Notes {
  const lines = linesOf(text);
  const wrong = lines.find((line) => line.spelling === "exact" && !isReadable(line, columns));
  if (wrong) throw badValue(wrong, columns);
  const exact = new Set(lines.flatMap(({ setting, spelling }) => (spelling === "exact" ? setting : [])));
  // Beside an exact response_cols, "Response: price" is only prose.
  const counts = ({ setting, spelling }: Line) =>
    spelling === "exact" || (spelling === "loose" && !(setting === "response_cols" && exact.has(setting)));
  const read = lines.filter((line) => counts(line) && isReadable(line, columns));
  const linesFor = (wanted: Setting) => read.filter(({ setting }) => setting === wanted);
  const listed = (wanted: Setting) => [...new Set(linesFor(wanted).flatMap((line) => namesIn(line, columns)))];

  const [named, sealed, features] = [listed("response_cols"), listed("sealed_cols"), listed("feature_cols")];
  const responses = named.length > 0 ? named : columns.includes("y") ? ["y"] : columns.slice(-1);
  if (responses.length > MOST.responses) {
    throw badNotes(
      `dataset.md names ${named.length} responses, over the limit of ${MOST.responses}.`,
      "Put the table in long form, with a row for each value.",
    );
  }
  const both = features.find((name) => named.includes(name) || sealed.includes(name));
  if (both) throw badNotes(`dataset.md lists ${quote(both)} as a feature and as a label.`, "List it once.");

  const mentions = (line: Line, name: string) =>
    line.values.some((value) => value.split(/[^\p{L}\p{N}_]+/u).includes(name) || value.includes(`\`${name}\``));
  const isSettled = (line: Line) =>
    read.some(({ setting }) => setting === line.setting) ||
    (line.setting === "response_cols" && responses.every((name) => mentions(line, name)));
  // A line such as "dose: mg a day" describes its column.
  const others = lines.filter((line) => !read.includes(line) && !columns.includes(line.key));
  const unclearLine = others.find((line) => line.setting && !isSettled(line));
  const caps = linesFor("max_evaluations").map(capIn);
  return {
    ...{ responses, namesResponses: named.length > 0, sealed, features },
    maxEvaluations: caps.length > 0 ? Math.min(...caps) : null,
    dataInterface: interfaceIn(text),
    fault: unclearLine?.setting && unclear(unclearLine, unclearLine.setting),
    remarks: others
      .filter((line) => !line.setting && isReadable(line, columns))
      .slice(0, MOST.remarks)
      .map(
        ({ number, text }) =>
          `Line ${number} of dataset.md, ${quote(text)}, is not a setting. The settings are ${Object.keys(EXAMPLES).join(", ")}.`,
      ),
  };
}

/** The `read:` line, which is needed before the columns are known. Its JSON may run over several lines. */
export function readOptionsIn(text: string): ReadOptions | undefined {
  const line = linesOf(text).find((each) => each.setting === "read" && isReadable(each, []));
  if (!line) return undefined;
  const rest = text.split("\n").slice(line.number - 1);
  const json = /\{.*?\}(?=[`* \t\r]*$)/ms.exec(rest.join("\n"))?.[0] ?? "";
  try {
    return readOptionsSchema.parse(JSON.parse(json));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error).replace(/[\s✖]+/g, " ") : " It is not JSON.";
    throw badNotes(
      `The read setting on line ${line.number} of dataset.md is not valid.${cause}`,
      `Write, for example, ${EXAMPLES.read}. The keys are ${Object.keys(readOptionsSchema.shape).join(", ")}.`,
    );
  }
}

/** The notes with these responses in place of any that they named. */
export function withResponses(text: string, responses: string[]): string {
  const stale = linesOf(text).filter(({ setting, spelling }) => setting === "response_cols" && spelling === "exact");
  const isStale = (at: number) => stale.some(({ number, height }) => at + 1 >= number && at + 1 < number + height);
  const kept = text.split("\n").filter((_, at) => !isStale(at));
  return `${[kept.join("\n").trimEnd(), ...responses.map((name) => `response_col: ${name}`)].join("\n").trimStart()}\n`;
}
