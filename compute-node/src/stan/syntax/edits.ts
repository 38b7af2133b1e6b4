// The one way to change a program: replace spans of its text, and parse the result.
import { spell, tokenize } from "./tokens.ts";
import type { Span } from "./tree.ts";

export interface Edit extends Span {
  text: string;
}

export const replace = ({ start, end }: Span, text: string): Edit => ({ start, end, text });

export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });

/**
 * The text of `span` with the edits made. They lie within it, in any order. Insertions at one place keep their order, and
 * an edit inside a replaced span is dropped with it.
 */
export function applyEdits(code: string, edits: Edit[], span: Span = { start: 0, end: code.length }): string {
  const isInsertion = ({ start, end }: Edit) => Number(start === end);
  const ordered = edits.toSorted((a, b) => a.start - b.start || isInsertion(b) - isInsertion(a) || b.end - a.end);
  let [result, done] = ["", span.start];
  for (const { start, end, text } of ordered) {
    if (start < done) continue;
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done, span.end);
}

/** A node as it is written, on one line and without comments, for a message or for a copy elsewhere in the program. */
export const textOf = (code: string, { start, end }: Span): string => spell(tokenize(code.slice(start, end)));
