// The variables that a summary keeps when it has no room for every cell.
import type { Declaration } from "../syntax/declarations.ts";
import { densityName, type Expression, type Tree } from "../syntax/tree.ts";
import { assignedNames, findAll, namesIn } from "../syntax/walk.ts";
import { type Axes, outputsOf } from "./axes.ts";

const isNumber = (expression: Expression | undefined, value: number): boolean =>
  expression?.kind === "number" && expression.value === value;

/** The names in the outcomes of standard normal densities. */
function standardNormals(tree: Tree): string[] {
  const isStandard = ({ name, parts }: Expression & { kind: "call" }) =>
    densityName(name) === "std_normal_lpdf" ||
    (densityName(name) === "normal_lpdf" && isNumber(parts[1], 0) && isNumber(parts[2], 1));
  return findAll(tree, "call")
    .filter(isStandard)
    .flatMap(({ parts }) => namesIn(parts[0]));
}

/** The parameters and whatever has named cells, except that the effects of a non-centred model replace its z-scores. */
export function favouredVariables(tree: Tree, axes: Axes): string[] {
  const outputs = outputsOf(tree);
  const assignments = findAll(tree, "assign");
  const sourcesOf = ({ name, variable }: Declaration) =>
    namesIn([
      variable.value,
      assignments.filter(({ target }) => assignedNames(target).includes(name)).map(({ value }) => value),
    ]);
  const sizeOf = ({ sizes }: Declaration) => String(sizes.map(({ text }) => text).sort());
  const isParameter = ({ variable }: Declaration) => variable.block === "parameters";
  const standard = standardNormals(tree);
  const scores = outputs.filter((each) => isParameter(each) && each.sizes.length > 0 && standard.includes(each.name));
  const scalings = outputs.flatMap((effect) => {
    const alike = scores.filter((score) => sizeOf(score) === sizeOf(effect));
    const sources = alike.length > 0 ? sourcesOf(effect) : [];
    // A slope with a standard normal prior may be transformed too, but is not multiplied by a scale parameter.
    const isScaled = outputs.some((other) => !scores.includes(other) && sources.includes(other.name));
    return isScaled ? alike.filter(({ name }) => sources.includes(name)).map((score) => ({ score, effect })) : [];
  });
  return outputs
    .filter((each) => !scalings.some(({ score }) => score === each))
    .filter((each) => isParameter(each) || isNamed(axes, each) || scalings.some(({ effect }) => effect === each))
    .map(({ name }) => name);
}

/** Whether a variable has named cells. One with a value for each row does not count, since it is too large. */
const isNamed = (axes: Axes, { name, sizes }: Declaration): boolean =>
  axes.has(name) && !sizes.some(({ text }) => /^N(_train|_test)?$/.test(text));
