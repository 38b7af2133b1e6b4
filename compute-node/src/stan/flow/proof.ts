// A library density of a row's own label, whose arguments know nothing of that label, totals 1 at every row and draw.
import type { LabelSlot } from "../binding/types.ts";
import { isPlain, shapeOf } from "../syntax/shapes.ts";
import { type Expression, isName } from "../syntax/tree.ts";

/** Families whose rounding errors are understood. Others are checked numerically. */
const CONTINUOUS =
  /^(normal|lognormal|student_t|cauchy|logistic|double_exponential|gumbel|skew_normal|exponential|weibull|gamma|inv_gamma|beta|beta_proportion|uniform)_lpdf$/;
const DISCRETE =
  /^(bernoulli|bernoulli_logit|binomial|binomial_logit|poisson|poisson_log|neg_binomial_2|neg_binomial_2_log|categorical|categorical_logit|ordered_logistic)_lpmf$/;

/** At enormous arguments these subtract near-equal terms, and the rounding can be steered. */
const CANCELLING = /^(categorical_logit|neg_binomial_2_log)_lpmf$/;

/** What must also be so for the proof to hold. */
export interface Conditions {
  /** A density proves nothing of a sum over whole numbers. */
  needsContinuousResponse: boolean;
  /** Rounding ruins the constant of a Student's t with enormous degrees of freedom, in the model's favour. */
  degreesOfFreedom: Set<string>;
  /** Some entry may read the labels of earlier rows. */
  readsEarlierRows: boolean;
  /** Only the sealed pass can tell that rounding gave nothing away. */
  needsAudit?: boolean;
}

export const MOST_DEGREES_OF_FREEDOM = 1e9;

const isWholeResponse = ({ label, training }: LabelSlot): boolean =>
  label.kind === "response" && training.every(Number.isInteger);

/** Whether the facts that a proof rests on hold, as far as that takes no draws. */
export const proofApplies = (proof: Conditions | undefined, slots: LabelSlot[]): proof is Conditions =>
  proof !== undefined && !(proof.needsContinuousResponse && slots.some(isWholeResponse));

export interface Site {
  /** The variable of the loop over rows. */
  row: string | undefined;
  isResponse(variable: string): boolean;
  /** Whether it is the same whatever this row's label and all later ones are. */
  isBlind(expression: Expression): boolean;
}

/** Whether `expression` is `name[row]`, for a name that passes `test`. */
export function isAtRow(
  expression: Expression | undefined,
  row: string | undefined,
  test: (name: string) => boolean,
): boolean {
  if (expression?.kind !== "index" || expression.parts.length !== 2) return false;
  const [base, index] = expression.parts;
  return base?.kind === "name" && test(base.name) && isName(index, row);
}

function limitsFreedom(nu: Expression | undefined, conditions: Conditions): boolean {
  const base = nu?.kind === "index" ? nu.parts[0] : nu;
  if (base?.kind === "name") conditions.degreesOfFreedom.add(base.name);
  return base?.kind === "name" || (base?.kind === "number" && base.value < MOST_DEGREES_OF_FREEDOM);
}

export function isProperDensity(expression: Expression, site: Site, conditions: Conditions): boolean {
  if (expression.kind !== "call" && expression.kind !== "operator") return false;
  const name = expression.kind === "call" ? expression.name : expression.symbol;
  const [first, ...rest] = expression.parts;
  const isScalar = (part: Expression) => isPlain(shapeOf(part), "scalar");
  if (!first || (expression.kind === "call" && expression.definitions)) return false;
  if (name === "?" || name === "log_mix") {
    const areProper = rest.length === 2 && rest.every((part) => isProperDensity(part, site, conditions));
    return areProper && site.isBlind(first) && isScalar(first);
  }
  if (CONTINUOUS.test(name)) conditions.needsContinuousResponse = true;
  else if (!DISCRETE.test(name)) return false;
  if (CANCELLING.test(name)) conditions.needsAudit = true;
  if (name === "student_t_lpdf" && !limitsFreedom(rest[0], conditions)) return false;
  const isOneValue = (part: Expression, index: number) =>
    name.startsWith("categorical") ||
    (name.startsWith("ordered") && index === 1 ? isPlain(shapeOf(part), "vector") : isScalar(part));
  return (
    isAtRow(first, site.row, site.isResponse) &&
    rest.every((part, index) => site.isBlind(part) && isOneValue(part, index))
  );
}
