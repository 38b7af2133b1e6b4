// Gives every variable of a program's data block its value. Nothing here reads a held-out label.
import type { Dataset } from "../../datasets/dataset.ts";
import { splitBlocks } from "../syntax/blocks.ts";
import { type Declaration, declarationsOf } from "../syntax/declarations.ts";
import { checkSizes, checkValues } from "./checks.ts";
import { type Feed, isTestName } from "./feeds.ts";
import { findSlots } from "./labels.ts";
import { gatherSources } from "./sources.ts";
import type { StanValue } from "./stan-data.ts";
import type { Binding, BindRequest } from "./types.ts";
import { causeOf, findValue, unbound } from "./values.ts";

const COLUMN_SIZE_HINT = "A column has N_train values, or N_test for a name that ends in _test.";

async function bindDeclarations(
  declarations: Declaration[],
  request: BindRequest,
  isRequired: (declaration: Declaration) => boolean,
): Promise<Binding> {
  const sources = await gatherSources(declarations, request);
  const { dataset, given, levels, counts, nTest, warnings } = sources;
  const data = new Map<string, StanValue>();
  const fed: Feed[] = [];

  for (const declaration of declarations) {
    const { name, scalar } = declaration;
    if ((scalar === "tuple" || scalar === "complex") && given.has(name)) {
      data.set(name, { json: given.get(name) });
      continue;
    }
    const found = await findValue(declaration, sources, data);
    if (!found && isRequired(declaration)) throw unbound(causeOf(declaration, declarations, sources), sources);
    if (!found) continue;
    checkSizes(declaration, found.value.dims, data, found.feed ? COLUMN_SIZE_HINT : found.hint);
    checkValues(declaration, found, data);
    data.set(name, found.value);
    if (found.feed) fed.push(found.feed);
  }

  const slotsIn = (part: Feed["rows"]) =>
    findSlots(
      fed.filter(({ rows }) => rows === part),
      sources,
      data,
    );
  const shown = ({ declaration: { name, sizes }, columns }: Feed) => [
    name,
    sizes.length > 1 ? columns : columns.join(),
  ];
  return {
    data,
    declarations,
    columns: Object.fromEntries(fed.map(shown)),
    coding: { levels: Object.fromEntries(levels), counts: Object.fromEntries(counts) },
    nTrain: dataset?.train.rows ?? 0,
    nTest,
    responses: dataset?.responses ?? [],
    labelSlots: await slotsIn("test"),
    trainingSlots: () => slotsIn("train"),
    warnings,
  };
}

const dataBlockOf = (code: string): Declaration[] => declarationsOf(splitBlocks(code).data);

/** Throws `invalid_data`, naming the variable and the place. The program is taken to be valid Stan. */
export const bind = (request: BindRequest): Promise<Binding> =>
  bindDeclarations(dataBlockOf(request.code), request, () => true);

/** For a data block that documents a dataset: what is not a single column is left to a model's own arguments. */
export async function checkInterface(code: string, dataset: Dataset): Promise<void> {
  const isColumn = ({ sizes }: Declaration) => sizes.length === 1 && /^N(_train)?$/.test(sizes[0]?.text ?? "");
  const declarations = dataBlockOf(code).filter(({ name }) => !isTestName(name));
  await bindDeclarations(declarations, { mode: "sample", code, dataset }, isColumn);
}
