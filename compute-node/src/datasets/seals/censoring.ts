// Columns that mark which rows are censored. Any feature of two values could be passed off as one, so only its name is believed.
import type { ColumnSummary } from "../../../../src/protocol/datasets.ts";

/** Names of a column in which censored rows hold the greater value. */
export const MARKS_CENSORED = /(?<!un|not?_?)cens(?!us)/i;
/** Names of a column in which censored rows hold the lesser value. */
export const MARKS_EXACT =
  /(?:^|[_. ])(?:(?:un|not?_?)cens\w*|event|status|observed|detected|delta|dead|death|died|failed|failure)$/i;
const TIME = /time|dur|surv|days|weeks|months|years|^t$/i;

/**
 * Whether a column marks censored rows, and so is part of the outcome. A name such as `status` counts only beside a
 * response that is named as a time.
 */
export function isCensoringMark({ name, type, min, max }: ColumnSummary, response: ColumnSummary): boolean {
  const hasTwoValues = type === "boolean" || (type === "integer" && (max ?? 0) - (min ?? 0) === 1);
  const isNamed =
    MARKS_CENSORED.test(name) || (MARKS_EXACT.test(name) && (/cens/i.test(name) || TIME.test(response.name)));
  return hasTwoValues && isNamed;
}
