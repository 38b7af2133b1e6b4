// The record of a table that has been read: its columns, and all that was decided or left out.
import { mergeReadOptions, type ReadOptions } from "../../../../src/protocol/read-options.ts";
import type { ColumnInfo, TableInfo } from "../table.ts";
import type { Decision } from "./notations.ts";
import type { RowFindings } from "./rows.ts";
import { placeOf, type Rules, type Source } from "./source.ts";
import { commentOn } from "./warnings.ts";
import type { Pass } from "./write-cells.ts";

const LEVELS_SHOWN = { each: 50, inAll: 2000 };
const MOST_COLUMN_REMARKS = 20;

export interface Reading extends Pass {
  source: Source;
  rules: Rules;
  /** These two have an entry for each column of the file. */
  columns: { remark?: string }[];
  decisions: Decision[];
  found: RowFindings;
  remarks: string[];
}

function rowRemarks({ source, rules: { drop_rows = [] }, found: { blanks, comments } }: Reading): string[] {
  return [
    drop_rows.length > 0 && `Left out as asked: ${placeOf(source, ...drop_rows)}.`,
    comments.length > 0 && `Left out as comments: ${placeOf(source, ...comments.slice(0, 10_000))}.`,
    blanks > 0 && `Empty rows between the data were left out: ${blanks}.`,
  ].filter((remark) => remark !== false);
}

export function describeTable(reading: Reading): TableInfo {
  const { source, rules, readers, kept, rows, preview, store } = reading;
  const texts = kept.filter(({ isText }) => isText).length;
  const levelsShown = Math.min(LEVELS_SHOWN.each, Math.floor(LEVELS_SHOWN.inAll / texts));
  const [columns, fixes, remarks, stored] = [[] as ColumnInfo[], [] as ReadOptions[], [] as string[], new Set(kept)];
  for (const [at, reader] of readers.entries()) {
    if (!stored.has(reader)) continue;
    const { warning, fix, remark, ...suspectCells } = commentOn(
      reader,
      reading.decisions[at] as Decision,
      source,
      rules,
    );
    const order = (rules.isFrozen ? undefined : source.schema?.[at]?.order)?.filter(
      (level) => !rules.missing?.includes(level),
    );
    const { least, most, arePadded } = reader.decimals;
    const summary = { ...reader.summarize(levelsShown, order), warning };
    columns.push({
      summary,
      ...reader.plan,
      ...suspectCells,
      order,
      ...(arePadded && least === most && { decimals: most }),
    });
    if (fix) fixes.push(fix);
    remarks.push(
      ...[rules.header === 0 ? undefined : reading.columns[at]?.remark, remark].filter((each) => each !== undefined),
    );
  }
  const omitted = remarks.length - MOST_COLUMN_REMARKS;
  const { isFrozen, ...given } = rules;
  return {
    ...{ format: source.format, rows, columns, preview, blockRows: store.blockRows },
    remarks: [
      ...reading.remarks,
      ...rowRemarks(reading),
      ...(kept.some(({ plan }) => plan.notation === "comma") ? ["Numbers have decimal commas."] : []),
      ...remarks.slice(0, MOST_COLUMN_REMARKS),
      ...(omitted > 0 ? [`There are ${omitted} more such remarks on columns.`] : []),
    ],
    suggestedRead: fixes.length > 0 ? mergeReadOptions(given, ...fixes.slice(0, MOST_COLUMN_REMARKS)) : undefined,
  };
}
