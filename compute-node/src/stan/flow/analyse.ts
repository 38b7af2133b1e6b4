// What a program does with its labels, read from its syntax tree. The analysis is conservative: "may" means that it
// cannot be ruled out.
import type { LabelSlot } from "../binding/types.ts";
import { applyEdits, replace } from "../syntax/edits.ts";
import { type Program, toProgram } from "../syntax/program.ts";
import type { BlockName, Statement } from "../syntax/tree.ts";
import { unlessUnanalysable } from "../syntax/unanalysable.ts";
import { callsAny } from "../syntax/walk.ts";
import { KNOWS, type LabelVariable } from "./knowledge.ts";
import type { Conditions } from "./proof.ts";
import { traceLabels } from "./trace.ts";

export interface Flow {
  /** Transformed parameters and generated quantities that may be computed from the labels. */
  withheld: string[];
  /** The labels reach a block that the sampler runs. Only probing can tell whether they matter there. */
  mayAffectPosterior: boolean;
  /** The first line at which they do. */
  posteriorLine?: number;
  /** Whether a `print` may show something of them. */
  mayPrint: boolean;
  /** The program without what reads the labels, as far as that can be cut. All else keeps its line and column. */
  blind: Program;
  /** Present when the form of `log_lik` shows each entry to be a distribution over its response. */
  proof?: Conditions;
}

const SAMPLER_BLOCKS: BlockName[] = ["parameters", "transformed parameters", "model"];

function labelVariables(slots: LabelSlot[], responses: string[]): Map<string, LabelVariable> {
  const variables = new Map<string, LabelVariable>();
  for (const { variable, label, declaration } of slots) {
    const isEarlier = label.kind === "lag" && label.shift > 0;
    const level = label.kind === "response" ? KNOWS.own : isEarlier ? KNOWS.earlier : KNOWS.any;
    const isResponse = label.kind === "response" && responses.length === 1 && declaration.sizes.length === 1;
    variables.set(variable, { atRow: Math.max(level, variables.get(variable)?.atRow ?? 0), isResponse });
  }
  return variables;
}

/**
 * The program with each statement replaced by a `;` and spaces, so that all else keeps its line and column. A declaration
 * of several outputs loses only those in `cutNames`.
 */
function withoutStatements(program: Program, statements: Statement[], cutNames: Set<string>): Program {
  const { code } = program;
  const spaces = (start: number, end: number) => code.slice(start, end).replace(/[^\r\n]/g, " ");
  function blank(statement: Statement): string {
    const declared = statement.kind === "declare" ? statement.variables : [];
    const kept = declared.filter(({ role, name }) => role === "global" && !cutNames.has(name));
    if (kept.length === 0) return `;${spaces(statement.start + 1, statement.end)}`;
    let at = declared[0]?.start ?? statement.start;
    let text = code.slice(statement.start, at);
    for (const [place, { start, end, value }] of kept.entries()) {
      const gap = spaces(at, start);
      at = value?.end ?? end;
      text += (place > 0 ? gap.replace(/^ ?/, ",") : gap) + code.slice(start, at);
    }
    return `${text}${spaces(at, statement.end - 1)};`;
  }
  const edits = statements.map((statement) => replace(statement, blank(statement)));
  return edits.length > 0 ? toProgram(applyEdits(code, edits), program) : program;
}

/** The flow that results if these data variables are treated as labels. */
export const flowFromInputs = (program: Program, inputs: string[]): Flow =>
  flowOf(program, new Map(inputs.map((name) => [name, { atRow: KNOWS.any, isResponse: false }])));

export const analyseFlow = (program: Program, slots: LabelSlot[], responses: string[]): Flow =>
  flowOf(program, labelVariables(slots, responses));

function flowOf(program: Program, labels: Map<string, LabelVariable>): Flow {
  const { tree, transformedParameters, derived } = program;
  const trace = unlessUnanalysable(() => traceLabels(tree, labels));
  if (!trace) return { withheld: derived, mayAffectPosterior: true, mayPrint: true, blind: program };

  const reached = [...trace.reached].filter(([, block]) => block !== "data");
  const sampled = reached.filter(([, block]) => SAMPLER_BLOCKS.includes(block)).map(([statement]) => statement);
  const culprit = sampled.find(({ kind }) => kind === "increment") ?? sampled[0];
  const isCut = ([{ kind }, block]: [Statement, BlockName]) =>
    !trace.reachesTarget || block === "generated quantities" || (kind === "effect" && block === "transformed data");
  const cut = reached.filter(isCut).map(([statement]) => statement);
  const effects = reached.map(([statement]) => statement).filter(({ kind }) => kind === "effect");
  const isSampled = (name: string) =>
    !trace.variables.has(name) && Object.hasOwn({ ...program.parameters, ...transformedParameters }, name);
  const overloadsLibrary = tree.functions.some(({ name }) => program.functions.includes(name));
  return {
    withheld: derived.filter((name) => trace.variables.has(name)),
    mayAffectPosterior: sampled.length > 0,
    posteriorLine: culprit?.line,
    mayPrint: callsAny([tree.functions, effects], /^print$/),
    blind: withoutStatements(program, cut, trace.variables),
    proof: !overloadsLibrary && trace.proof?.degreesOfFreedom.values().every(isSampled) ? trace.proof : undefined,
  };
}
