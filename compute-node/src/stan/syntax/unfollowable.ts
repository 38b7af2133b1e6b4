/** The program is one that stanc accepts, but that an analysis cannot follow. */
export class Unfollowable extends Error {}

/** Nothing if the program cannot be followed. A RangeError is nesting deeper than the stack. */
export function unlessUnfollowable<Result>(follow: () => Result): Result | undefined {
  try {
    return follow();
  } catch (error) {
    if (error instanceof Unfollowable || error instanceof RangeError) return undefined;
    throw error;
  }
}
