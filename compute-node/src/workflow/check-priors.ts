import { join } from "node:path";
import { z } from "zod";
import { type PriorsArgs, scaledMeansSchema, sensitivitySchema } from "../../../src/protocol/checks.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { cutText } from "../../../src/protocol/limits.ts";
import type { Run } from "../../../src/protocol/runs.ts";
import { trimList } from "../../../src/protocol/trim.ts";
import type { Job } from "../service.ts";
import { findAxes } from "../stan/names/axes.ts";
import { rawEffects } from "../stan/names/favoured.ts";
import { labelOf, withIndices } from "../stan/names/labels.ts";
import { bytesOf } from "../stan/numbers.ts";
import type { StanServices } from "../stan/stan-services.ts";
import type { StatisticsWorkers } from "../stan/statistics/workers.ts";
import { declarationsIn } from "../stan/syntax/declarations.ts";
import { parse } from "../stan/syntax/parse.ts";
import type { Tree } from "../stan/syntax/tree.ts";
import { namesIn } from "../stan/syntax/walk.ts";
import { publishPlot } from "./checks/plots.ts";
import { citeTerm, concludePriors } from "./checks/prior-findings.ts";
import { evaluateTerms } from "./checks/term-densities.ts";
import { findTerms, LPRIOR, statedPriors, type Term } from "./checks/terms.ts";
import { requireStored } from "./stored.ts";

/** How many priors are evaluated separately, each at the cost of a pass over the draws. The rest are summed. */
const MOST_SEPARATE_PRIORS = 12;
const TERMS_BYTES = 900;

const answerSchema = z.object({
  /** `term` is the part of the prior that moves the cell most, and `pull` which way the whole prior does. */
  cells: z.array(sensitivitySchema.extend({ name: z.string(), term: z.number(), pull: z.number() })),
  omitted: z.record(z.string(), z.number()),
  scaled: scaledMeansSchema,
});
const questionSchema = z.object({ kind: z.enum(["densities", "labels"]), cells: z.array(z.string()).default([]) });

function requirePosterior({ kind, parent_run_id, parameters, config }: Run): void {
  const refuse = (message: string, hint: string) => new FermiacError("invalid_arguments", message, hint);
  if (kind === "prediction") throw refuse("A prediction has no priors of its own.", `Check run ${parent_run_id}.`);
  if (parameters.length === 0) throw refuse("The program has no parameters.", "Check a run that has some.");
  if (config.method === "optimize")
    throw new FermiacError("too_few_draws", "An optimum is one point, and a check needs draws.", "Sample with NUTS.");
}

/** The parameters and what is made from them, without raw effects and values for each row. */
function defaultVariables(tree: Tree, { variables }: Run): string[] {
  const raw = rawEffects(tree);
  const derived = declarationsIn(tree, "transformed parameters").filter(
    ({ name, sizes }) => name !== LPRIOR && !sizes.some(({ text }) => /^N(_train|_test)?$/.test(text)),
  );
  const isHidden = (variable: Parameters<typeof raw.has>[0]) => raw.has(variable) && derived.length > 0;
  return [...declarationsIn(tree, "parameters"), ...derived]
    .filter(({ name, variable }) => variables.includes(name) && !isHidden(variable))
    .map(({ name }) => name);
}

export async function checkPriors(stan: StanServices, workers: StatisticsWorkers, job: Job, args: PriorsArgs) {
  const { run, variables } = args;
  requirePosterior(run);
  for (const asked of variables ?? []) requireStored(run, asked.split(/\W/, 1).join());
  const local = await stan.runs.open(job.user, run, job.signal);
  const tree = parse(await local.readCode());
  const axes = findAxes(tree, await local.readInputs(), run.bound_columns);
  const terms = findTerms(tree, run.response_variables);
  const withRole = (role: Term["role"]) => terms.filter((term) => term.role === role);
  const isStored = run.variables.includes(LPRIOR);
  const priors = isStored ? [] : withRole("prior");
  const priorGroups = [...Map.groupBy(priors, (_, at) => Math.min(at, MOST_SEPARATE_PRIORS - 1)).values()];

  // The model is evaluated while the worker reads the draws.
  const densities = evaluateTerms(stan, job, local, { tree, terms, parts: [withRole("likelihood"), ...priorGroups] });
  const settled = densities.catch(() => undefined);
  async function answer(question: unknown) {
    const { kind, cells } = questionSchema.parse(question);
    if (kind === "labels") return cells.map((cell) => labelOf(axes, cell) ?? null);
    return bytesOf((await settled) ?? new Float64Array()).toString("base64");
  }
  await using scratch = await stan.node.folders.scratch();
  const plot = join(scratch.path, "plot");
  const names = variables?.map((name) => withIndices(axes, name)) ?? defaultVariables(tree, run);
  const call = {
    ...{ user: job.user, signal: job.signal, files: local.sampleFiles, saveAs: { plot }, answer },
    name: "workflow.priors.check_priors",
    args: { names, is_asked: variables !== undefined, stored_prior: isStored ? LPRIOR : null },
  };
  const { cells, omitted, scaled } = await workers.call(call, answerSchema).finally(() => densities);

  const stated = statedPriors(tree);
  const found = cells.map((cell) => ({
    ...cell,
    label: labelOf(axes, cell.name),
    candidates: stated.length > 0 ? stated : (priorGroups[cell.term] ?? []),
  }));
  const cite = (some: Pick<Term, "statement" | "text">[]) => trimList(some.map(citeTerm), TERMS_BYTES);
  const isAdded = ({ role, parts }: Term) => role === "prior" && (!isStored || namesIn(parts).includes(LPRIOR));
  return {
    run_id: run.run_id,
    ...concludePriors(run, found, {
      hasPrior: isStored || priors.length > 0,
      hasData: withRole("likelihood").length > 0,
    }),
    parameters: Object.fromEntries(
      found.map(({ name, label, prior, likelihood, diagnosis }) => [name, { label, prior, likelihood, diagnosis }]),
    ),
    parameters_omitted: Object.keys(omitted).length > 0 ? omitted : undefined,
    scaled,
    terms: {
      prior: cite(stated.length > 0 ? stated : priors),
      likelihood: cite(withRole("likelihood")),
      not_scaled: cite(terms.filter((term) => term.role !== "likelihood" && !isAdded(term))),
    },
    ...(await publishPlot(stan.node, job, run.run_id, plot, "sensitivity")),
    title: `Prior sensitivity${variables ? ` of ${cutText(variables.join(", "), 100)}` : ""}`,
  };
}
