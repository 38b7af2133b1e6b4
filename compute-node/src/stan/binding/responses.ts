// Which columns are the responses. Outside a held-out score, they are what the program models.
import type { Dataset } from "../../datasets/dataset.ts";
import { suggest } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import { badData } from "./checks.ts";
import { badColumns, createColumnFinder, type Feed } from "./feeds.ts";
import type { Problems } from "./problems.ts";
import type { Usage } from "./usage.ts";

export async function withResponses(dataset: Dataset, names: string[]): Promise<Dataset> {
  const findColumn = createColumnFinder(dataset.train.names);
  const columnOf = (name: string) => {
    const column = findColumn(name);
    if (column !== undefined) return column;
    throw badColumns(
      `response is ${quote(name)}, which is not a column.`,
      suggest(name, dataset.train.names, "columns"),
    );
  };
  const responses = [...new Set(names.map(columnOf))];
  return { ...dataset, responses, labels: await dataset.labelsFor(responses) };
}

export const hasNamedResponses = ({ notes, responses }: Dataset): boolean =>
  notes.namesResponses || responses.join() === "y";

/**
 * The columns that the program models. It may also give a predictor a distribution, so named responses are kept if they
 * are among them.
 */
export function modelledColumns(dataset: Dataset, feeds: Map<string, Feed>, usage: Usage): string[] {
  const { responses } = dataset;
  const columnsOf = (variables: string[]) => [
    ...new Set(variables.flatMap((name) => (feeds.get(name)?.formula ? [] : (feeds.get(name)?.columns ?? [])))),
  ];
  const isNamed = (name: string) =>
    hasNamedResponses(dataset) && columnsOf([name]).some((each) => responses.includes(each));
  const outcomes = usage.outcomes(isNamed);
  const [scored, fitted] = [columnsOf(outcomes.scored), columnsOf(outcomes.fitted)];
  const called = columnsOf([...feeds.keys()].filter((name) => /^y(_train)?$/i.test(name)));
  const modelled = [scored, fitted, hasNamedResponses(dataset) ? [] : called].find(({ length }) => length > 0) ?? [];
  const stand =
    responses.every((name) => modelled.includes(name)) &&
    (modelled.length === responses.length || (scored.length === 0 && hasNamedResponses(dataset)));
  return stand || modelled.length === 0 ? responses : modelled;
}

/** Refuses the default of the last column for `y` when another variable already holds that column. */
export function refuseGuessedResponse(dataset: Dataset, feeds: Feed[], problems: Problems): void {
  const guessed = hasNamedResponses(dataset) ? undefined : feeds.find(({ isDefault }) => isDefault);
  const [column = ""] = guessed?.columns ?? [];
  const other = feeds.find(({ isDefault, columns }) => !isDefault && columns.includes(column));
  if (!guessed || !other) return;
  const { declaration, stem } = guessed;
  const message = `No column is called ${stem}, and the last column, ${quote(column)}, already feeds ${other.declaration.name}.`;
  const hint = `Name the response: pass columns={"${stem}": "COLUMN"}, or put response_col: COLUMN in dataset.md.`;
  problems.add(stem, badData(declaration, message, hint));
}
