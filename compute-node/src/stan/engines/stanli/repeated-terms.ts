// stanli turns a loop that adds one density again and again into a product, which in a branch it rounds to an integer.
import { calls, type Statement } from "../../syntax/tree.ts";
import { assignedNames, expressionsOf, namesIn, pathsFrom, type Runtime } from "../../syntax/walk.ts";

const mentions = (statement: Statement, names: Set<string>): boolean =>
  expressionsOf(statement).some((expression) => namesIn(expression).some((name) => names.has(name)));

/** The loop's variable, and those that are computed from it. */
function changingIn(loop: Statement & { kind: "for" }): Set<string> {
  const names = new Set([loop.variable]);
  for (const statement of pathsFrom(loop).flatMap((path) => path.slice(-1))) {
    if (!mentions(statement, names)) continue;
    if (statement.kind === "declare") for (const { name } of statement.variables) names.add(name);
    if (statement.kind === "assign") for (const name of assignedNames(statement.target)) names.add(name);
  }
  return names;
}

/** Whether a loop adds, at every turn, a density that does not depend on the turn. */
export function repeatsTerm({ paths }: Runtime): boolean {
  const densities = paths.filter((path) => {
    const statement = path.at(-1);
    return statement?.kind === "increment" && statement.parts.some((part) => calls(part, /_lu?p[dm]f$/));
  });
  const byHolder = Map.groupBy(densities, (path) => path.slice(0, -1).findLast(({ kind }) => kind !== "block"));
  return byHolder.entries().some(([holder, own]) => {
    if (holder?.kind !== "for") return false;
    const changing = changingIn(holder);
    return own.some((path) => !mentions(path.at(-1) as Statement, changing));
  });
}
