// Finds, or writes, the generated quantity that replicates a program's test rows.
import { isTestName } from "../../stan/binding/feeds.ts";
import { randomVariables } from "../../stan/engines/dependence.ts";
import { LOG_LIK } from "../../stan/log-lik.ts";
import { declarationsIn } from "../../stan/syntax/declarations.ts";
import { applyEdits, type Edit, replace, textOf } from "../../stan/syntax/edits.ts";
import { isDensity } from "../../stan/syntax/sources.ts";
import { type Expression, indexed, type NodeOf, type Tree } from "../../stan/syntax/tree.ts";
import { assignedNames, findAll, namesIn } from "../../stan/syntax/walk.ts";

/** The generated quantities that are a list with a value for each test row. */
export const testOutputs = (tree: Tree): string[] =>
  declarationsIn(tree, "generated quantities")
    .filter(({ sizes }) => sizes.length === 1 && namesIn(sizes).some(isTestName))
    .map(({ name }) => name);

/** The program's own random test output, if it is named as a replicate of one of `stems`. */
export function namedReplicate(tree: Tree, stems: string[]): string | undefined {
  const random = randomVariables(tree);
  const stemOf = (name: string) => /^(.+?)(_test)?_?(rep|pred|sim|forecast|new)(_test)?$/.exec(name)?.[1] ?? "";
  return testOutputs(tree).find((name) => random.includes(name) && stems.includes(stemOf(name)));
}

function toDraw(code: string, value: Expression, labels: string[]): Edit[] | undefined {
  if (value.kind === "operator" && value.symbol === "?") {
    const [first, second] = value.parts.slice(1).map((part) => toDraw(code, part, labels));
    return first && second && [...first, ...second];
  }
  if (!isDensity(value)) return undefined;
  const [variate, ...rest] = value.parts;
  const label = variate && indexed(variate);
  if (label?.kind !== "name" || !labels.includes(label.name)) return undefined;
  return [replace(value, `${value.name.replace(/_[a-z]+$/, "_rng")}(${rest.map((part) => textOf(code, part))})`)];
}

/**
 * The program with a draw from each distribution in place of its density, so that `log_lik` holds replicates of the test
 * rows. Undefined unless every entry is a plain density, or tail, of one of `labels`.
 */
export function withDrawsAsLogLik({ code, blocks }: Tree, labels: string[]): string | undefined {
  const writes = ({ target }: NodeOf<"assign">) => assignedNames(target).includes(LOG_LIK);
  const assignments = findAll(blocks["generated quantities"], "assign").filter(writes);
  const edits = assignments.map(({ symbol, value }) => (symbol === "=" ? toDraw(code, value, labels) : undefined));
  return edits.length > 0 && edits.every((each) => each !== undefined) ? applyEdits(code, edits.flat()) : undefined;
}
