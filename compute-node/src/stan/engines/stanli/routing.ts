// Which programs stanli runs. Anything that gets past this and then fails on stanli goes to CmdStan too.
import type { StanConfig } from "../../../../../src/protocol/stan-config.ts";
import { unlessUnfollowable } from "../../syntax/parse-expression.ts";
import { runtimeOf } from "../../syntax/walk.ts";
import type { Objection } from "../engine.ts";
import type { Program, VariableInfo } from "../types.ts";
import { repeatsTerm } from "./repeated-terms.ts";
import { withSizeChecks } from "./size-checks.ts";
import { maySizeProduct } from "./sized-products.ts";
import { hasSlowLoop } from "./slow-loops.ts";
import { findStaleConstant } from "./stale-constants.ts";
import { findUnreadValue } from "./unread-values.ts";
import { variationOf } from "./variation.ts";
import verifiedFunctions from "./verified-functions.json" with { type: "json" };

const VERIFIED = new Set<string>(verifiedFunctions);

const UNFOLLOWED = { reason: "stanli cannot be checked on this program" };

const isPlain = ({ type }: VariableInfo): boolean => type === "real" || type === "int";

/** With and without its constants, a density is one function. */
export const libraryCalls = ({ functions, distributions }: Program): string[] =>
  [...functions, ...distributions].map((name) => name.replace(/_lup([dm]f)$/, "_lp$1"));

/** Where stanli could give the program a wrong value, or would be far slower. */
function knownWeakness({ code, parameters }: Program): Objection | null {
  if (withSizeChecks(code) === undefined) return UNFOLLOWED;
  if (maySizeProduct(code)) return { reason: "stanli could mistake the size of a product" };
  const runtime = runtimeOf(code);
  if (repeatsTerm(runtime)) return { reason: "stanli could round a term that a loop repeats" };
  const variation = variationOf(runtime, Object.keys(parameters));
  const stale = findStaleConstant(variation);
  if (stale) return { reason: `stanli could overlook that a branch changes ${stale}` };
  if (!hasSlowLoop(runtime, variation)) return null;
  return { reason: "stanli is slow at a loop that branches on a parameter", waivable: true };
}

/** Why CmdStan should run this, or nothing. It depends on its arguments alone, so a call repeats on one engine. */
export function objectionToStanli(program: Program, config: StanConfig): Objection | undefined {
  if (config.method === "optimize") return { reason: "stanli cannot optimize without the Jacobian" };
  const { inputs, parameters, transformedParameters, generatedQuantities } = program;
  if (!Object.values({ ...inputs, ...parameters, ...transformedParameters, ...generatedQuantities }).every(isPlain)) {
    return { reason: "stanli lacks tuples and complex numbers" };
  }
  const weakness = unlessUnfollowable(() => knownWeakness(program));
  if (weakness !== null) return weakness ?? UNFOLLOWED;
  const unread = findUnreadValue(program);
  if (unread)
    return {
      reason: `stanli would skip the checks in computing a value of ${unread} that is never read`,
      waivable: true,
    };
  const unverified = libraryCalls(program).find((name) => !VERIFIED.has(name));
  if (unverified) return { reason: `stanli's ${unverified} is missing or unverified`, waivable: true };
  return undefined;
}
