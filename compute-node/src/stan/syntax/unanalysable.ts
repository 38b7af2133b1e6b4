/** The program is one that stanc accepts, but that an analysis cannot follow. */
export class UnanalysableError extends Error {}

/** Nothing if the program cannot be followed. A RangeError is nesting deeper than the stack. */
export function unlessUnanalysable<Result>(follow: () => Result): Result | undefined {
  try {
    return follow();
  } catch (error) {
    if (error instanceof UnanalysableError || error instanceof RangeError) return undefined;
    throw error;
  }
}
