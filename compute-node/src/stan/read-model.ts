// The first step of every Stan call: the program, its dataset and what binds them, or all the program's mistakes at once.
import type { DatasetRef } from "../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { ModelInput } from "../../../src/protocol/stan.ts";
import { declarationFor } from "../datasets/data-block.ts";
import type { Dataset } from "../datasets/dataset.ts";
import { bind } from "./binding/bind.ts";
import { type Caller, requestFor } from "./binding/requests.ts";
import type { StanServices } from "./stan-services.ts";
import { findMistakes, type Mistake, parseLeniently, raggedLiterals } from "./syntax/mistakes.ts";

const MOST_MISTAKES = 30;

function listed(mistakes: Mistake[], compilerError?: FermiacError, bindingError?: FermiacError): FermiacError {
  const shown = mistakes.slice(0, MOST_MISTAKES);
  const isCovered = !compilerError || mistakes.some(({ line }) => line === compilerError.details.line);
  const lines = [
    ...(isCovered ? [] : [compilerError.message]),
    ...shown.map(({ line, problem, fix }) => `Line ${line}: ${problem} ${fix}`),
    ...(shown.length < mistakes.length ? [`And ${mistakes.length - shown.length} more.`] : []),
    ...(bindingError ? [`${bindingError.message} ${bindingError.hint}`] : []),
  ];
  const details = { line: shown[0]?.line, ...compilerError?.details, mistakes: shown };
  return new FermiacError("stan_syntax_error", lines.join("\n"), "Make all these changes and try again.", details);
}

/** Adds to stanc's first complaint all the other mistakes that can be seen, those of binding included. */
async function explain(stan: StanServices, job: Caller, args: ModelInput, error: FermiacError, dataset?: Dataset) {
  const tree = parseLeniently(args.code);
  const mistakes = tree ? findMistakes(tree, (name) => dataset && declarationFor(dataset, name)) : [];
  if (!tree || mistakes.length === 0) return error;
  const request = dataset && (await requestFor(stan, job, args, { program: { tree }, dataset }));
  // Binding takes a program to be valid, so any error of its own is passed over.
  const refusal = request && (await bind({ ...request, mode: "sample", trainingOnly: true }).catch((cause) => cause));
  return listed(mistakes, error, refusal instanceof FermiacError ? refusal : undefined);
}

export async function readModel<Ref extends DatasetRef | undefined>(
  stan: StanServices,
  job: Caller,
  args: ModelInput & { dataset?: Ref },
  { pedantic = false } = {},
) {
  const { user, signal } = job;
  const opening = args.dataset && stan.datasets.open(args.dataset, signal);
  const checking = stan.engines.check(user, args.code, { pedantic, signal }).catch(async (error) => {
    const isInProgram = error instanceof FermiacError && error.code === "stan_syntax_error";
    throw isInProgram ? await explain(stan, job, args, error, await opening) : error;
  });
  const [program, dataset] = await Promise.all([checking, opening]);
  const ragged = raggedLiterals(program.tree);
  if (ragged.length > 0) throw listed(ragged);
  const request = await requestFor(stan, job, args, { program, dataset });
  return { program, request, dataset: dataset as Ref extends DatasetRef ? Dataset : undefined };
}
