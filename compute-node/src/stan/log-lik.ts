import { FermiacError } from "../../../src/protocol/errors.ts";
import { LOG_LIK_HINT } from "../../../src/protocol/stan.ts";
import { numbersIn, type StanData } from "./binding/stan-data.ts";
import type { Binding } from "./binding/types.ts";
import { type Declaration, declarationsIn } from "./syntax/declarations.ts";
import { evaluateScalar } from "./syntax/formulas.ts";
import type { Program } from "./syntax/program.ts";
import { functionsReachedFrom, type Roots } from "./syntax/walk.ts";

export const LOG_LIK = "log_lik";

const invalid = (message: string) => new FermiacError("invalid_log_lik", message, LOG_LIK_HINT);

export const logLikDeclaration = ({ tree }: Program): Declaration | undefined =>
  declarationsIn(tree, "generated quantities").find(({ name }) => name === LOG_LIK);

/** The parts of a program that may take part in computing `log_lik` from a draw. */
export function logLikCode({ tree: { blocks } }: Program): Roots {
  const own = [blocks["transformed parameters"], blocks["generated quantities"]];
  return [own, functionsReachedFrom(own)];
}

/** How many entries it has, or NaN where only running the program would tell. */
const entriesOf = ({ sizes }: Declaration, data: StanData): number =>
  sizes.reduce((product, size) => product * evaluateScalar(size, numbersIn(data)), 1);

export function requireEntries(size: number, { rows, responses }: { rows: number; responses: string[] }): void {
  const wanted = rows * responses.length;
  if (size === wanted) return;
  const each = `${rows} held-out rows and ${responses.length === 1 ? "the response" : "the responses"} ${responses.join(", ")}`;
  throw invalid(
    `log_lik has ${size} entries, but ${each} need ${wanted}. It must be computed from the _test variables.`,
  );
}

/** Refuses, before any sampling, a program whose `log_lik` cannot be scored on the test rows. */
export function requireScorable(program: Program, { data, nTest, responses, labelSlots }: Binding): void {
  const declaration = logLikDeclaration(program);
  if (!declaration) throw invalid("The program declares no log_lik in generated quantities.");
  const entries = entriesOf(declaration, data);
  if (!Number.isNaN(entries)) requireEntries(entries, { rows: nTest, responses });
  const unbound = responses.find((response) => !labelSlots.some(({ column }) => column === response));
  if (unbound)
    throw invalid(`No data variable holds the test rows of the response ${unbound}, so log_lik cannot be its density.`);
}
