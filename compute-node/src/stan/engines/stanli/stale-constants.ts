// stanli remembers a variable's constant value past a branch that changes it at run time, and may then read that:
// after `real r = 1; if (a > 0) r = b;` it takes `r == 1` to be true.
import type { Assignment, Variation } from "./variation.ts";

/** A variable that is read, is changed in such a branch, and may have a constant value outside it. */
export function findStaleConstant({ assignments, read, late, mustVary }: Variation): string | undefined {
  const atRisk = (all: Assignment[]): boolean => {
    const constants = all.filter((each) => !mustVary(each));
    const branches = new Set(all.flatMap(({ within }) => within)).intersection(late);
    return branches.values().some((branch) => constants.some(({ within }) => !within.includes(branch)));
  };
  return [...Map.groupBy(assignments, ({ key }) => key).values()]
    .filter(atRisk)
    .flatMap((all) => all[0]?.name ?? [])
    .find((name) => read.has(name));
}
