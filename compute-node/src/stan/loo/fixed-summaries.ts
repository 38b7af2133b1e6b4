// A model that standardises its response uses mean(y) as a constant, which must hold still while one y is varied.
import type { StanData } from "../binding/stan-data.ts";
import { applyEdits, insert, replace } from "../syntax/edits.ts";
import type { Expression, Span, Tree, Variable } from "../syntax/tree.ts";
import { findAll, type Roots } from "../syntax/walk.ts";

const SUMMARY = /^(?:mean|sd|variance|min|max|sum|quantile)$/;

const fixedName = (name: string): string => `${name}_as_fitted`;
const renamed = (use: Span & { name: string }) => replace(use, fixedName(use.name));

/** Whether a summary is over a whole variable. One with an index in it may be of a single row. */
const hasNoIndex = (call: Expression): boolean => findAll(call, "index").length === 0;

/** The program with a second copy of `variables` and of its transformed data, from which its summaries are taken. */
export function withFixedSummaries(
  { code, blocks }: Tree,
  data: StanData,
  variables: string[],
  isOverAllRows = hasNoIndex,
): { code: string; data: StanData } | undefined {
  const { data: inputs, "transformed data": derived } = blocks;
  const declarations = findAll(inputs, "declare").filter((statement) =>
    statement.variables.some(({ name }) => variables.includes(name)),
  );
  const statements = [...declarations, ...(derived?.statements ?? [])];
  const copied = new Set<Variable | undefined>(
    statements.flatMap((each) => ("variables" in each ? each.variables : [])),
  );
  const usesIn = (roots: Roots) => findAll(roots, "name").filter(({ variable }) => copied.has(variable));

  const summaries = findAll([derived, blocks["transformed parameters"], blocks["generated quantities"]], "call").filter(
    (call) => SUMMARY.test(call.name) && isOverAllRows(call),
  );
  const uses = usesIn(summaries);
  if (!inputs || uses.length === 0) return undefined;

  const copies = statements.map((statement) => {
    const names = [...usesIn(statement), ...("variables" in statement ? statement.variables : [])];
    return applyEdits(code, names.map(renamed), statement);
  });
  const edits = [
    insert(inputs.bodyEnd, copies.slice(0, declarations.length).join("")),
    ...(derived ? [insert(derived.bodyStart, copies.slice(declarations.length).join(""))] : []),
    ...uses.map(renamed),
  ];
  const names = declarations.flatMap((statement) => statement.variables.map(({ name }) => name));
  const values = [...data].flatMap(([name, value]) =>
    names.includes(name) ? [[fixedName(name), value] as const] : [],
  );
  return { code: applyEdits(code, edits), data: new Map([...data, ...values]) };
}
