/** What a cell could be. The kinds of numbers come last. */
export const KIND = {
  empty: 0,
  /** NA and the like. */
  absent: 1,
  boolean: 2,
  text: 3,
  /** An integer that a double cannot hold. */
  longId: 4,
  /** A date that reads the same in every country. */
  date: 5,
  dayFirst: 6,
  monthFirst: 7,
  /** 01/02/2024 */
  dayOrMonthFirst: 8,
  /** A number with no decimal mark. */
  number: 9,
  /** 007 or 1E5, which as a number would not give its text back. */
  code: 10,
  /** A number only if its decimal mark is a point. */
  point: 11,
  comma: 12,
  /** 1.234, whose point may separate thousands. */
  pointOrGroup: 13,
  commaOrGroup: 14,
} as const;
export type Kind = (typeof KIND)[keyof typeof KIND];

export const DATE_KINDS: Kind[] = [KIND.date, KIND.dayFirst, KIND.monthFirst, KIND.dayOrMonthFirst];
export const NUMBER_KINDS: Kind[] = Object.values(KIND).filter((kind) => kind >= KIND.number);
