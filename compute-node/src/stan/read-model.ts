// The first step of every Stan call: the program and its dataset, or all the program's mistakes at once.
import type { DatasetRef } from "../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { declarationFor } from "../datasets/data-block.ts";
import type { Dataset } from "../datasets/dataset.ts";
import type { Job } from "../service.ts";
import type { StanServices } from "./stan-services.ts";
import { findMistakes, type Mistake, raggedLiterals } from "./syntax/mistakes.ts";
import type { Program } from "./syntax/program.ts";

const MOST_MISTAKES = 30;

function listed(mistakes: Mistake[], compilerError?: FermiacError): FermiacError {
  const shown = mistakes.slice(0, MOST_MISTAKES);
  const isCovered = !compilerError || mistakes.some(({ line }) => line === compilerError.details.line);
  const lines = [
    ...(isCovered ? [] : [compilerError.message]),
    ...shown.map(({ line, problem, fix }) => `Line ${line}: ${problem} ${fix}`),
    ...(shown.length < mistakes.length ? [`And ${mistakes.length - shown.length} more.`] : []),
  ];
  const details = { line: shown[0]?.line, ...compilerError?.details, mistakes: shown };
  return new FermiacError("stan_syntax_error", lines.join("\n"), "Make all these changes and try again.", details);
}

export async function readModel<Ref extends DatasetRef | undefined>(
  { engines, datasets }: Pick<StanServices, "engines" | "datasets">,
  { user, signal }: Pick<Job, "user" | "signal">,
  { code, dataset: ref }: { code: string; dataset?: Ref },
  { pedantic = false } = {},
) {
  const opening = ref && datasets.open(ref, signal);
  async function explain(error: unknown): Promise<never> {
    if (!(error instanceof FermiacError) || error.code !== "stan_syntax_error") throw error;
    const dataset = await opening;
    const mistakes = findMistakes(code, (name) => dataset && declarationFor(dataset, name));
    throw mistakes.length > 0 ? listed(mistakes, error) : error;
  }
  const [program, dataset] = await Promise.all([
    engines.check(user, code, { pedantic, signal }).catch(explain),
    opening,
  ]);
  const ragged = raggedLiterals(program.tree);
  if (ragged.length > 0) throw listed(ragged);
  return { program, dataset } as { program: Program; dataset: Ref extends DatasetRef ? Dataset : undefined };
}
