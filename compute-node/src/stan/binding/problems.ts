// Gathers what is wrong with a binding, so that one answer can name it all.
import { FermiacError } from "../../../../src/protocol/errors.ts";

const MOST_SHOWN = 10;
const REPLACEMENT = /^Did you mean .*?"\? /;

function combined(errors: FermiacError[]): FermiacError {
  const shown = errors.slice(0, MOST_SHOWN);
  const problems = shown.map(({ message, hint, details }) => ({
    ...details,
    message: `${message} ${REPLACEMENT.exec(hint)?.[0] ?? ""}`.trim(),
  }));
  const sentences = shown.flatMap(({ hint }) => hint.replace(REPLACEMENT, "").split(/(?<=\.) (?=[A-Z])/));
  const count = `${errors.length} problems${errors.length > MOST_SHOWN ? `, of which the first ${MOST_SHOWN} are` : ""}`;
  return new FermiacError(
    errors[0]?.code ?? "invalid_data",
    [`The data has ${count}:`, ...problems.map(({ message }) => `- ${message}`)].join("\n"),
    [...new Set(sentences)].join(" "),
    { ...errors[0]?.details, problems },
  );
}

export type Problems = ReturnType<typeof createProblems>;

export function createProblems() {
  /** By subject, such as a variable's stem, since `x_test` would only repeat what is wrong with `x_train`. */
  const errors = new Map<string, FermiacError>();
  function add(subject: string, error: unknown): undefined {
    if (!(error instanceof FermiacError)) throw error;
    if (!errors.has(subject)) errors.set(subject, error);
  }
  return {
    add,
    has: (subject: string): boolean => errors.has(subject),
    /** Undefined if `work` is refused. */
    attempt<Value>(subject: string, work: () => Value): Value | undefined {
      try {
        return work();
      } catch (error) {
        return add(subject, error);
      }
    },
    throwAny(): void {
      const [first, ...others] = new Map([...errors.values()].map((error) => [error.message, error])).values();
      if (first) throw others.length === 0 ? first : combined([first, ...others]);
    },
  };
}
