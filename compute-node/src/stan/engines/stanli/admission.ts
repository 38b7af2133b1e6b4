// Which programs stanli runs. The rule: every node that runs at an evaluation, in a block or in a function that one
// calls, must be of a form on which stanli is known to match CmdStan. Anything else is compiled.
//
// stanli is reliable where the data settles the path through the program, since it then unrolls to a straight line. A
// choice that depends on a parameter or a draw is known to be safe only in its plainest forms.
import type { StanConfig } from "../../../../../src/protocol/stan-config.ts";
import type { Program } from "../../syntax/program.ts";
import { isPlain, isSizeQuery, shapeOf } from "../../syntax/shapes.ts";
import {
  conditionOf,
  type Expression,
  indexed,
  type Node,
  type Span,
  type Tree,
  type Variable,
} from "../../syntax/tree.ts";
import { unlessUnanalysable } from "../../syntax/unanalysable.ts";
import { ancestorsOf, assignedIn, findAll, isStatement, statementsIn, type Visit, walk } from "../../syntax/walk.ts";
import type { Assignment } from "../dependence.ts";
import type { Objection } from "../engine.ts";
import { sizeCheckEdits } from "./size-checks.ts";
import { type Variation, variationIn } from "./variation.ts";
import verifiedFunctions from "./verified-functions.json" with { type: "json" };

const VERIFIED = new Set<string>(verifiedFunctions);

const holds = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** `if (…) reject(…);` */
const isGuard = (node: Node): boolean =>
  node.kind === "if" &&
  walk(statementsIn(node), isStatement).every(
    ({ node: inner }) => !isStatement(inner) || ["block", "effect"].includes(inner.kind),
  ) &&
  findAll(node.branches, "effect").every(({ call }) => call.kind === "call" && !call.definitions);

/** Returns a function that gives the requirement which a node does not meet, if there is one. */
function createRule({ nodes, assignments, varies, isChoice, constants, enclosersOf, inDensity }: Variation) {
  const byVariable = Map.groupBy(assignments, ({ variable }) => variable);
  const byNode = Map.groupBy(assignments, ({ visit }) => visit.node);
  const written = new Set<Node>(nodes.flatMap((node) => (node.kind === "assign" ? assignedIn(node.target) : [])));
  const names = nodes.filter((node) => node.kind === "name").filter((node) => !written.has(node));
  const reads = Map.groupBy(names, ({ variable }) => variable);
  const undecided = enclosersOf((node) => isStatement(node) && (isChoice(node) || varies(node)));
  const branching = enclosersOf((node) => isChoice(node) && !isGuard(node));
  const constantsOf = new Map(
    byVariable.entries().map(([variable, all]) => {
      const settled = all.filter(({ value, visit: { node } }) => {
        return constants.has(value) && !varies(node) && (node.kind !== "assign" || node.symbol === "=");
      });
      return [variable, settled.map(({ value }) => value)];
    }),
  );

  /** The expression with what its variables were given, and so on: stanli may put those in their place. */
  function expand(value: Expression): Node[] {
    const values = new Set([value]);
    const found: Node[] = [];
    for (const each of values) {
      for (const { node } of walk(each, (inner) => !isSizeQuery(inner))) {
        found.push(node);
        if (node.kind !== "name" || node.variable?.type?.name !== "int") continue;
        for (const given of byVariable.get(node.variable) ?? []) values.add(given.value);
      }
    }
    return found;
  }

  /** A variable with declared sizes or part of one, at every call that passes it. */
  function isDeclared(value: Expression, seen = new Set<Variable>()): boolean {
    const base = indexed(value);
    if (base.kind !== "name" || !base.variable) return false;
    if (base.variable.role !== "argument" || seen.has(base.variable)) return true;
    seen.add(base.variable);
    return byVariable.get(base.variable)?.every((given) => isDeclared(given.value, seen)) ?? false;
  }

  /**
   * Whether an assigned value is read, or cannot fail. stanli drops what nothing reads, and with it any rejection in
   * computing it, which would change the posterior.
   */
  function isUsed({ variable, value, visit }: Assignment): boolean {
    const mayFail = walk(value, (node) => !isSizeQuery(node)).some(
      ({ node }) => (node.kind === "call" && !isSizeQuery(node)) || node.kind === "index",
    );
    // A solver passes arguments, such as the time, that its function need not read.
    if (!mayFail || !inDensity.has(visit.node) || visit.node.kind === "name") return true;
    const readAt = reads.get(variable) ?? [];
    const overwrite = byVariable.get(variable)?.find(({ visit: { node, parent } }) => {
      const isWhole = node.kind === "assign" && node.symbol === "=" && node.target.kind === "name";
      return isWhole && node.start >= value.end && parent === visit.parent && parent?.node.kind !== "if";
    });
    if (overwrite) return readAt.some(({ start }) => value.end <= start && start < overwrite.value.end);
    return variable.role === "global" || readAt.length > 0;
  }

  function checkAssignment(assignment: Assignment): string | undefined {
    const { variable, visit } = assignment;
    if (!isUsed(assignment)) return `a value of ${variable.name} that is never read`;
    if (visit.node.kind !== "assign") return undefined;
    const around = [visit.node, ...ancestorsOf(visit)].filter((node) => !holds(node, variable));
    const choice = around.find((node) => undecided.has(node));
    if (choice && constantsOf.get(variable)?.some((value) => !holds(choice, value))) {
      return `a constant in ${variable.name} that a choice at run time may change`;
    }
    // stanli records such a loop afresh whenever a branch in it goes another way, at fifty times CmdStan's cost.
    const isSlow = around.some((node) => node.kind === "for" && branching.has(node) && inDensity.has(node));
    return isSlow ? `a loop that branches on a parameter and stores in ${variable.name}, which is slow` : undefined;
  }

  function checkForm(node: Node): string | undefined {
    const condition = conditionOf(node);
    if (
      condition &&
      expand(condition).some((each) => isSizeQuery(each) && !each.parts.every((part) => isDeclared(part)))
    ) {
      return "a condition on the size of a computed value";
    }
    switch (node.kind) {
      case "number":
      case "string":
      case "name":
      case "call":
      case "index":
      case "operator":
      case "array":
      case "function":
      case "block":
      case "if":
      case "assign":
      case "increment":
      case "effect":
      case "return":
        return undefined;
      case "row": {
        const widths = new Set(node.parts.map((part) => (part.kind === "row" ? part.parts.length : 0)));
        const hasRows = node.parts.some((part) => isPlain(shapeOf(part), "row_vector"));
        return widths.size > 1 || hasRows ? "a matrix whose rows could differ in length" : undefined;
      }
      case "range":
        return varies(node) ? "a range that changes at run time" : undefined;
      case "declare":
        return [...node.type.arraySizes, ...node.type.sizes].some(varies)
          ? "a size that changes at run time"
          : undefined;
      case "for":
      case "jump":
        return varies(node) ? "a loop that depends on a choice at run time" : undefined;
      case "while":
        // In generated quantities, it draws until it succeeds.
        return inDensity.has(node) && (varies(node) || isChoice(node))
          ? "a loop that depends on a choice at run time"
          : undefined;
      default:
        return "tuples or complex numbers";
    }
  }

  return ({ node }: Visit) => checkForm(node) ?? byNode.get(node)?.map(checkAssignment).find(Boolean);
}

/** Why the tree is not known to be safe on stanli, or nothing. */
export function findUnproven(tree: Tree): string | undefined {
  const variation = variationIn(tree);
  const check = createRule(variation);
  for (const visit of variation.visits) {
    const unmet = check(visit);
    if (unmet) return `line ${visit.node.line} has ${unmet}`;
  }
  return undefined;
}

/** With and without its constants, a density is one function. */
export const libraryCalls = ({ functions, distributions }: Program): string[] =>
  [...functions, ...distributions].map((name) => name.replace(/_lup([dm]f)$/, "_lp$1"));

export function objectionToStanli(program: Program, config: StanConfig): Objection | undefined {
  if (config.method === "optimize") return { reason: "stanli cannot optimize without the Jacobian" };
  const { inputs, parameters, transformedParameters, generatedQuantities, tree } = program;
  const variables = Object.values({ ...inputs, ...parameters, ...transformedParameters, ...generatedQuantities });
  if (variables.some(({ type }) => type?.element === "other"))
    return { reason: "stanli lacks tuples and complex numbers" };
  const followed = unlessUnanalysable(() => ({ checks: sizeCheckEdits(tree), unproven: findUnproven(tree) }));
  if (!followed) return { reason: "stanli cannot be checked on this program" };
  const unverified = libraryCalls(program).find((name) => !VERIFIED.has(name));
  const unproven = unverified ? `it calls ${unverified}` : followed.unproven;
  return unproven ? { reason: `stanli is not known to run this well: ${unproven}`, waivable: true } : undefined;
}
