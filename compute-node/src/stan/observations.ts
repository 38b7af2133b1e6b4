// The training responses that a run's log_lik is about.
import { createHash } from "node:crypto";
import type { Run } from "../../../src/protocol/runs.ts";
import { numbersIn } from "./binding/stan-data.ts";
import type { Binding, LabelSlot } from "./binding/types.ts";
import type { Labels } from "./density/labels.ts";
import { splitBlocks } from "./syntax/blocks.ts";
import { type Expression, evaluateScalar } from "./syntax/expressions.ts";

/** With no dataset, the response is the list that generated quantities first takes a density of, or else `y`. */
function inlineSlot(code: string, { data, declarations }: Binding): LabelSlot | undefined {
  const tokens = splitBlocks(code)["generated quantities"]?.tokens ?? [];
  const variates = tokens.flatMap(({ text }, at) => (/_lp[dm]f$/.test(text) ? [tokens[at + 2]?.text] : []));
  const lists = declarations.filter(({ name }) => numbersIn(data)(name)?.dims.length === 1);
  const [declaration] = [...variates, "y", "y_train"].flatMap((name) => lists.filter((each) => each.name === name));
  const numbers = declaration && numbersIn(data)(declaration.name);
  if (!declaration || !numbers?.values.length) return undefined;
  const bound = (expression: Expression | undefined, none: number) => {
    const value = expression ? evaluateScalar(expression, numbersIn(data)) : none;
    return new Float64Array(numbers.values.length).fill(Number.isNaN(value) ? none : value);
  };
  const { name, lower, upper } = declaration;
  return {
    variable: name,
    declaration,
    width: 1,
    offset: 0,
    column: name,
    label: { kind: "response", response: name },
    isInt: numbers.isInt,
    lower: bound(lower, -Infinity),
    upper: bound(upper, Infinity),
    training: numbers.values,
  };
}

export type Observations = Pick<Labels, "slots" | "rows" | "responses">;

export async function observationsOf(code: string, binding: Binding): Promise<Observations> {
  if (binding.nTrain > 0)
    return { slots: await binding.trainingSlots(), rows: binding.nTrain, responses: binding.responses };
  const slot = inlineSlot(code, binding);
  return slot
    ? { slots: [slot], rows: slot.training.length, responses: [slot.column] }
    : { slots: [], rows: 0, responses: [] };
}

export function responseFields(
  { slots, responses }: Observations,
  { data }: Binding,
): Pick<Run, "response_variables" | "response_digest"> {
  const own = responses.flatMap((response) => slots.filter(({ column }) => column === response));
  const digest = createHash("sha256");
  for (const { variable, width, offset } of own.filter(({ column }, at) => column !== own[at - 1]?.column)) {
    const values = numbersIn(data)(variable)?.values ?? new Float64Array();
    digest.update(width === 1 ? values : values.filter((_, at) => at % width === offset));
  }
  const response_variables = [...new Set(own.map(({ variable }) => variable))];
  return { response_variables, response_digest: own.length > 0 ? digest.digest("hex") : undefined };
}
