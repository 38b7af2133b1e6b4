// Gives every variable of a program's data block its value. Nothing here reads a held-out label.
import type { Dataset } from "../../datasets/dataset.ts";
import { suggest } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import { type Declaration, declarationsIn } from "../syntax/declarations.ts";
import { parse } from "../syntax/parse.ts";
import { checkSizes, checkValues } from "./checks.ts";
import { badColumns, type Feed, isTestName, stemOf } from "./feeds.ts";
import { findSlots } from "./labels.ts";
import { gatherSources, type Sources } from "./sources.ts";
import type { StanValue } from "./stan-data.ts";
import type { Binding, BindRequest } from "./types.ts";
import { usageOf } from "./usage.ts";
import { causeOf, findValue, unbound } from "./values.ts";

const COLUMN_SIZE_HINT = "A column has N_train values, or N_test for a name that ends in _test.";

/** Finds and checks the value of each declaration. Throws one error that names every problem. */
async function findValues(sources: Sources, isRequired: (declaration: Declaration) => boolean, trainingOnly = false) {
  const { declarations, given, feeds, problems } = sources;
  const data = new Map<string, StanValue>();
  const fed: Feed[] = [];
  const subjectOf = ({ name }: Declaration) => feeds.get(name)?.stem ?? stemOf(name);

  async function bindOne(declaration: Declaration): Promise<void> {
    const { name, scalar } = declaration;
    if ((scalar === "tuple" || scalar === "complex") && given.has(name))
      return void data.set(name, { json: given.get(name) });
    const found = await findValue(declaration, sources, data);
    if (!found) {
      const cause = causeOf(declaration, sources);
      return isRequired(declaration) ? problems.add(subjectOf(cause), unbound(cause, sources)) : undefined;
    }
    checkSizes(declaration, found.value.dims, data, found.feed ? COLUMN_SIZE_HINT : found.hint);
    checkValues(declaration, found, data);
    data.set(name, found.value);
    if (found.feed) fed.push(found.feed);
  }

  for (const declaration of declarations) {
    const subject = subjectOf(declaration);
    if (trainingOnly && isTestName(declaration.name) && feeds.get(declaration.name)?.rows !== "train") continue;
    if (!problems.has(subject)) await bindOne(declaration).catch((error) => problems.add(subject, error));
  }
  problems.throwAny();
  return { data, fed };
}

function modelledVariables({ response, dataset }: BindRequest, { usage, declarations }: Sources): string[] {
  const { scored, fitted } = usage.outcomes(() => false);
  if (dataset || !response) return scored.length > 0 ? scored : fitted;
  const names = declarations.map(({ name }) => name);
  const unknown = response.find((name) => !names.includes(name));
  if (unknown === undefined) return response;
  throw badColumns(
    `response is ${quote(unknown)}, which is not a data variable.`,
    suggest(unknown, names, "variables"),
  );
}

/** Throws `invalid_data`, naming each variable at fault and the place. The program is taken to be valid Stan. */
export async function bind(request: BindRequest): Promise<Binding> {
  const { tree } = request.program;
  const sources = await gatherSources(declarationsIn(tree, "data"), usageOf(tree), request);
  const { declarations, dataset, coding, nTest, newLevels, warnings } = sources;
  const { data, fed } = await findValues(sources, () => true, request.trainingOnly);
  const slotsIn = (part: Feed["rows"]) =>
    findSlots(
      fed.filter(({ rows }) => rows === part),
      sources,
      data,
    );
  const shown = ({ declaration: { name, sizes }, columns, formula }: Feed) => [
    name,
    sizes.length > 1 || formula ? columns : columns.join(),
  ];
  const designNames = Object.entries(coding.designs ?? {}).map(([key, { names }]) => [key, names]);
  const nTrain = dataset?.train.rows ?? 0;
  return {
    ...{ data, declarations, dataset, coding, nTrain, nTest, newLevels, warnings },
    given: request.data,
    columns: Object.fromEntries(fed.map(shown)),
    levels: { ...coding.levels, ...Object.fromEntries(designNames) },
    nDropped: coding.complete && (request.dataset?.train.rows ?? 0) - nTrain,
    responses: dataset?.responses ?? [],
    modelled: modelledVariables(request, sources),
    labelSlots: await slotsIn("test"),
    trainingSlots: () => slotsIn("train"),
  };
}

/**
 * Checks the data block that dataset.md documents. Only variables that are single columns must bind, since a model's
 * own arguments may give the rest.
 */
export async function checkInterface(code: string, dataset: Dataset): Promise<void> {
  const tree = parse(code);
  const isColumn = ({ sizes }: Declaration) => sizes.length === 1 && /^N(_train)?$/.test(sizes[0]?.text ?? "");
  const declarations = declarationsIn(tree, "data").filter(({ name }) => !isTestName(name));
  const request = { mode: "sample", program: { tree }, dataset, response: dataset.responses } as const;
  await findValues(await gatherSources(declarations, usageOf(tree), request), isColumn);
}
