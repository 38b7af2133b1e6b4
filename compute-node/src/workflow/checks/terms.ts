// Tells a program's priors from its likelihood, and writes the program that evaluates each alone.
import { rawEffects } from "../../stan/names/favoured.ts";
import { applyEdits, type Edit, insert, replace, textOf } from "../../stan/syntax/edits.ts";
import { isPlain } from "../../stan/syntax/shapes.ts";
import { isDensity, type Sources, sourcesIn } from "../../stan/syntax/sources.ts";
import {
  conditionOf,
  type Expression,
  indexed,
  type Node,
  type NodeOf,
  type Statement,
  type Tree,
  type Variable,
} from "../../stan/syntax/tree.ts";
import { ancestorsOf, assignedNames, namesIn, walk } from "../../stan/syntax/walk.ts";

export const LPRIOR = "lprior";
/** The data variable that chooses which terms count. */
export const SWITCH = "fermiac_terms_";

export interface Term {
  /** A `population` is the distribution of group effects or latent values. It is structure, and is not scaled. */
  role: "prior" | "likelihood" | "population";
  statement: Statement;
  /** The statement's own expressions, or one of the densities that it adds up. */
  parts: Expression[];
  text: string;
  /** The variables that it is a distribution of. */
  of: string[];
}

const isScalar = ({ type }: Variable): boolean => isPlain(type, "scalar");

/** `a + b + c` as its parts, if each is a density. They are then scalars, so each can be added alone. */
function summands(expression: Expression): Expression[] {
  if (expression.kind !== "operator" || expression.symbol !== "+") return [expression];
  const parts = expression.parts.flatMap(summands);
  return parts.every(isDensity) ? parts : [expression];
}

function partsThatAdd(statement: Statement): Expression[][] {
  if (statement.kind === "effect")
    return statement.call.kind === "call" && statement.call.name.endsWith("_lp") ? [[statement.call]] : [];
  if (statement.kind !== "increment" || statement.form === "jacobian") return [];
  return statement.form === "~" ? [statement.parts] : statement.parts.flatMap(summands).map((part) => [part]);
}

/** The variables that the expressions are a distribution of. */
function subjectsOf(parts: Expression[], sources: Sources): string[] {
  const densities = sources.reach(parts, { stopsAt: isDensity }).filter(isDensity);
  const variates = densities.length > 0 ? densities.flatMap((density) => density.parts.slice(0, 1)) : parts;
  const named = variates.map(indexed).flatMap((each) => (each.kind === "name" ? [each.name] : []));
  return [...new Set([...named, ...sources.from("parameters", variates).map(({ name }) => name)])];
}

/** The terms that the program adds to `lprior`. */
export function statedPriors(tree: Tree): Pick<Term, "statement" | "text" | "of">[] {
  const sources = sourcesIn(tree);
  return [...walk(Object.values(tree.blocks))].flatMap(({ node }) => {
    if (node.kind !== "assign" && node.kind !== "declare") return [];
    const value =
      node.kind === "assign"
        ? assignedNames(node.target).includes(LPRIOR) && node.value
        : node.variables.find(({ name }) => name === LPRIOR)?.value;
    return (value && value.kind !== "number" ? summands(value) : []).map((part) => ({
      statement: node,
      text: textOf(tree.code, part),
      of: subjectsOf([part], sources),
    }));
  });
}

/** `responses` are the data variables that are known to hold observations. */
export function findTerms(tree: Tree, responses: string[]): Term[] {
  const sources = sourcesIn(tree);
  const raw = rawEffects(tree, sources);
  const around = new Map<Statement, Node[]>();
  for (const visit of walk(tree.blocks.model))
    if (visit.node.kind === "increment" || visit.node.kind === "effect") around.set(visit.node, ancestorsOf(visit));
  const statements = [...around.keys()];
  const read = sources.from("data", statements.flatMap(partsThatAdd).flat(), { withIndices: true });
  const knowsResponse = read.some(({ name }) => responses.includes(name));
  const isObserved = (variable: Variable) => (knowsResponse ? responses.includes(variable.name) : !isScalar(variable));

  function roleOfDensity({ parts: [variate, ...given] }: NodeOf<"call">): Term["role"] {
    const variates = variate ? [variate] : [];
    const own = sources.from("parameters", variates);
    if (own.length === 0 || sources.from("data", variates).some(isObserved)) return "likelihood";
    const isConditional = sources.from("parameters", given).length > 0 && !own.every(isScalar);
    return isConditional || own.every((each) => raw.has(each)) ? "population" : "prior";
  }

  /** A term with no density in it, such as `log(theta)`, is of the data if the data choose it or go into it. */
  function roleOfWrittenOut(statement: Statement, parts: Expression[]): Term["role"] {
    const conditions = around.get(statement)?.flatMap((node) => conditionOf(node) ?? []) ?? [];
    const data = sources.from("data", parts, { withIndices: true });
    if (data.some(isObserved) || !sources.from("data", conditions).every(isScalar)) return "likelihood";
    const isKnown = (node: Expression) => node.kind === "name" && node.variable?.block.endsWith("data");
    // A function may be given the constants of its priors.
    if (statement.kind !== "effect" && sources.reach(parts).some(isKnown)) return "likelihood";
    return data.every(isScalar) ? "prior" : "population";
  }

  function roleOf(statement: Statement, parts: Expression[]): Term["role"] {
    const densities = sources.reach(parts, { stopsAt: isDensity }).filter(isDensity);
    if (densities.length === 0) return roleOfWrittenOut(statement, parts);
    // A tail function that normalises a truncated prior takes the role of the density beside it.
    const proper = densities.filter(({ name }) => !name.endsWith("cdf"));
    const roles = (proper.length > 0 ? proper : densities).map(roleOfDensity);
    return (["likelihood", "prior"] as const).find((role) => roles.includes(role)) ?? "population";
  }

  const terms = statements.flatMap((statement) =>
    partsThatAdd(statement).map((parts, _, all): Term => {
      const text = textOf(tree.code, all.length > 1 && parts[0] ? parts[0] : statement).replace(/;$/, "");
      return { statement, parts, text, role: roleOf(statement, parts), of: subjectsOf(parts, sources) };
    }),
  );
  const isStated = ({ parts }: Term) => namesIn(parts).includes(LPRIOR);
  if (!terms.some(isStated)) return terms;
  return terms.map((term) => ({
    ...term,
    role: isStated(term) ? "prior" : term.role === "prior" ? "population" : term.role,
  }));
}

/** The program in which a term counts only while `SWITCH` holds its number. A term with no number never does. */
export function withSwitch(tree: Tree, terms: Term[], numberOf: (term: Term) => number | undefined): string {
  const { code, blocks } = tree;
  const edits: Edit[] = [...Map.groupBy(terms, ({ statement }) => statement)].map(([statement, own]) => {
    const gated = own.map((term) => {
      const text = own.length > 1 ? `target += ${term.text};` : textOf(code, statement);
      return `if (${SWITCH} == ${numberOf(term) ?? -1}) { ${text} }`;
    });
    return replace(statement, `{ ${gated.join(" ")} }`);
  });
  const declaration = ` int ${SWITCH}; `;
  const first = Object.values(blocks).find(({ name }) => name !== "functions");
  edits.push(
    blocks.data ? insert(blocks.data.bodyStart, declaration) : insert(first?.start ?? 0, `data {${declaration}}`),
  );
  const generated = blocks["generated quantities"];
  return applyEdits(code, generated ? [...edits, replace(generated, "")] : edits);
}
