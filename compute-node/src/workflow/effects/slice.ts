// Cuts a program down to what computes one of its outputs from the data and the parameters.
import { unconstrainedType } from "../../stan/syntax/declarations.ts";
import { applyEdits, type Edit, replace, textOf } from "../../stan/syntax/edits.ts";
import { parse } from "../../stan/syntax/parse.ts";
import type { Node, Statement, Tree, Variable } from "../../stan/syntax/tree.ts";
import {
  ancestorsOf,
  assignedIn,
  expressionsOf,
  findAll,
  isStatement,
  type Roots,
  walk,
} from "../../stan/syntax/walk.ts";

const isLoop = ({ kind }: Node): boolean => kind === "for" || kind === "while";

/** Every statement outside the model block and the functions, with those that hold it, innermost first. */
function statementsOf({ blocks }: Tree) {
  const visits = walk(
    Object.values(blocks).filter(({ name }) => name !== "model"),
    isStatement,
  );
  return [...visits].flatMap((visit) =>
    isStatement(visit.node) ? [{ statement: visit.node, ancestors: ancestorsOf(visit).filter(isStatement) }] : [],
  );
}

/** The variables and statements that `roots` are computed from. */
export function sourcesOf(tree: Tree, roots: Roots, wanted: Variable[] = []) {
  const [variables, statements] = [new Set<Variable | undefined>(wanted), new Set<Node | undefined>()];
  function read(reader: Roots): void {
    for (const { variable } of findAll(reader, "name")) variables.add(variable);
  }
  function isNeeded(statement: Statement, ancestors: Statement[]): boolean {
    if (statement.kind === "declare") return statement.variables.some((each) => variables.has(each));
    if (statement.kind === "jump") return statements.has(ancestors.find(isLoop));
    return statement.kind === "assign" && assignedIn(statement.target).some(({ variable }) => variables.has(variable));
  }
  read(roots);
  variables.delete(undefined);
  const all = statementsOf(tree).toReversed();
  for (let before = -1; before < variables.size + statements.size; ) {
    before = variables.size + statements.size;
    for (const { statement, ancestors } of all.filter((each) => isNeeded(each.statement, each.ancestors))) {
      if (statement.kind !== "declare") read(expressionsOf(statement));
      else read([statement.parts, statement.variables.filter((each) => variables.has(each)).map(({ value }) => value)]);
      for (const ancestor of ancestors) read(expressionsOf(ancestor));
      for (const each of [statement, ...ancestors]) statements.add(each);
    }
    variables.delete(undefined);
  }
  return { variables, statements };
}

/**
 * The program cut down to what computes `output`. It has no model block, and always has a generated quantities block.
 */
export function sliceFor(tree: Tree, output: Variable): Tree {
  const { code, blocks } = tree;
  const { variables, statements } = sourcesOf(tree, undefined, [output]);
  function redeclared({ type, variables: declared }: Statement & { kind: "declare" }): string {
    // Stored draws are rounded, and bounds may depend on changed data, so a constraint could wrongly reject a draw.
    const typeText = declared[0]?.block === "parameters" ? unconstrainedType(code, type) : textOf(code, type);
    const written = ({ name, value }: Variable) =>
      `${typeText} ${name}${value ? ` = ${code.slice(value.start, value.end)}` : ""};`;
    return declared
      .filter((each) => variables.has(each))
      .map(written)
      .join(" ");
  }
  const edits: Edit[] = statementsOf(tree).flatMap(({ statement, ancestors: [ancestor] }) => {
    if (!statements.has(statement)) return replace(statement, ancestor && ancestor.kind !== "block" ? "{}" : "");
    return statement.kind === "declare" ? replace(statement, redeclared(statement)) : [];
  });
  if (blocks.model) edits.push(replace(blocks.model, ""));
  return parse(applyEdits(code, edits) + (blocks["generated quantities"] ? "" : "\ngenerated quantities {}"));
}
