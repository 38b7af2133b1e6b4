// The syntax that Stan removed in version 2.33, which older books and papers still show.
import { textOf } from "./edits.ts";
import type { Expression, NodeOf, Outdated, Span, Tree } from "./tree.ts";
import { findAll } from "./walk.ts";

const RENAMED = new Map([
  ["fabs", "abs"],
  ["get_lp", "target"],
  ["multiply_log", "lmultiply"],
  ["binomial_coefficient_log", "lchoose"],
  ["cov_exp_quad", "gp_exp_quad_cov"],
]);
const DISCRETE = /^(bernoulli|(beta_|neg_)?binomial|poisson|categorical|multinomial|ordered_|hypergeometric)/;
const CONDITIONAL = /_(lu?p[dm]f|lc?cdf|cdf)$/;

function currentName(name: string): string {
  if (RENAMED.has(name)) return RENAMED.get(name) as string;
  return name.replace(/_(c?cdf)_log$/, "_l$1").replace(/_log$/, DISCRETE.test(name) ? "_lpmf" : "_lpdf");
}

/** The call as it is written today, if that is different. */
function currentCall(call: NodeOf<"call">, text: (span: Span) => string): string | undefined {
  const [first, second] = call.parts;
  const name = call.definitions ? call.name : currentName(call.name);
  const [head, ...rest] = call.parts.map(text);
  if (name === "increment_log_prob") return `target += ${head}`;
  if (name === "if_else") return `(${head} ? ${rest.join(" : ")})`;
  // The call of a `~` starts before its name.
  const isDistribution = first && first.start < call.nameStart;
  const needsBar = first && second && CONDITIONAL.test(name) && text({ start: first.end, end: second.start }) === ",";
  if (needsBar && !isDistribution) return `${name}(${head} | ${rest.join(", ")})`;
  return name === call.name ? undefined : `${name}(${call.parts.map(text).join(", ")})`;
}

/** The parser reads `a <- b` as a comparison with `-b`, which no statement can be. */
function arrowIn(expression: Expression | undefined, text: (span: Span) => string): Span | undefined {
  if (expression?.kind !== "operator") return undefined;
  const [left, right] = expression.parts;
  const between = left && right && { start: left.end, end: right.start + 1 };
  return arrowIn(left, text) ?? (between && text(between) === "<-" ? between : undefined);
}

export function oldSyntaxIn(tree: Tree): Outdated[] {
  const text = (span: Span) => textOf(tree.code, span);
  const calls = findAll(tree, "call").flatMap((call) => {
    const replacement = currentCall(call, text);
    return replacement ? [{ line: call.line, written: text(call), replacement }] : [];
  });
  const arrows = findAll(tree, "effect").flatMap(({ call, start, end, line }) => {
    const arrow = arrowIn(call, text);
    if (!arrow) return [];
    const replacement = `${text({ start, end: arrow.start })} = ${text({ start: arrow.end, end })}`;
    return [{ line, written: text({ start, end }), replacement }];
  });
  return [...tree.outdated, ...calls, ...arrows];
}
