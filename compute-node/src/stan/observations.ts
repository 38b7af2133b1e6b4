// The training responses that a run's log_lik is about.
import { createHash } from "node:crypto";
import type { Run } from "../../../src/protocol/runs.ts";
import { coderOf, inNeutralCodes } from "./binding/codes.ts";
import { placeIn } from "./binding/labels.ts";
import { numbersIn } from "./binding/stan-data.ts";
import type { Binding, LabelSlot } from "./binding/types.ts";
import { createLabels, type Labels } from "./density/labels.ts";

/** With no dataset, the response is the first list that the program models, or else `y`. */
function inlineSlot({ data, declarations, modelled }: Binding): LabelSlot | undefined {
  const lists = declarations.filter(({ name }) => numbersIn(data)(name)?.dims.length === 1);
  const [declaration] = [...modelled, "y", "y_train"].flatMap((name) => lists.filter((each) => each.name === name));
  const numbers = declaration && numbersIn(data)(declaration.name);
  if (!declaration || !numbers?.values.length) return undefined;
  const label = { kind: "response", response: declaration.name } as const;
  return { ...placeIn(declaration, data), column: declaration.name, label, training: numbers.values };
}

export async function trainingLabels(binding: Binding): Promise<Labels> {
  if (binding.nTrain > 0) return createLabels(await binding.trainingSlots(), binding.nTrain, binding.responses);
  const slot = inlineSlot(binding);
  return slot ? createLabels([slot], slot.training.length, [slot.column]) : createLabels([], 0, []);
}

export function responseFields(binding: Binding): Pick<Run, "response_variables" | "response_digest"> {
  const { data, columns, responses, labelSlots, nTrain } = binding;
  const inline = nTrain > 0 ? undefined : inlineSlot(binding);
  const valuesOf = (variable: string) => numbersIn(data)(variable)?.values ?? new Float64Array();
  const fed = Object.entries(columns).filter(
    ([name]) => valuesOf(name).length > 0 && !labelSlots.some(({ variable }) => variable === name),
  );
  const places = responses.map((response) =>
    fed.flatMap(([variable, feed]) => {
      const names = [feed].flat();
      return names.includes(response)
        ? [{ variable, column: response, width: names.length, offset: names.indexOf(response) }]
        : [];
    }),
  );
  if (inline) places.push([inline]);
  const digest = createHash("sha256");
  for (const { variable, column, width, offset } of places.flatMap((each) => each.slice(0, 1))) {
    const values = width === 1 ? valuesOf(variable) : valuesOf(variable).filter((_, at) => at % width === offset);
    digest.update(inNeutralCodes(values, coderOf(binding.coding, variable, column)));
  }
  const response_variables = [...new Set(places.flat().map(({ variable }) => variable))];
  return { response_variables, response_digest: response_variables.length > 0 ? digest.digest("hex") : undefined };
}
