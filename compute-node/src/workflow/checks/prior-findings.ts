// Puts the sensitivity of a run's cells into words.
import type { DIAGNOSES } from "../../../../src/protocol/checks.ts";
import { cutText } from "../../../../src/protocol/limits.ts";
import type { Run } from "../../../../src/protocol/runs.ts";
import { trimList } from "../../../../src/protocol/trim.ts";
import { splitCell } from "../../stan/names/labels.ts";
import type { Term } from "./terms.ts";

const FINDINGS_BYTES = 2500;
const LONGEST_TERM = 120;
const NAMED_CELLS = 3;
/** In posterior standard deviations for each doubling of the power, about. A weaker pull has no clear direction. */
const CLEAR_PULL = 0.1;

type Prior = Pick<Term, "statement" | "text" | "of">;

interface Cell {
  name: string;
  label?: string;
  diagnosis: (typeof DIAGNOSES)[number];
  pull: number;
  /** The priors that may be the cause. */
  candidates: Prior[];
}

export const citeTerm = ({ statement, text }: Pick<Term, "statement" | "text">): string =>
  `line ${statement.line}: ${cutText(text, LONGEST_TERM)}`;

const variableOf = ({ name }: Cell): string => splitCell(name)[0];

/** `cells` are of one variable, and have one diagnosis. */
function finding(cells: [Cell, ...Cell[]]): string {
  const [first] = cells;
  const named = cells
    .slice(0, NAMED_CELLS)
    .map(({ name, label }) => (label ? `${name} ${JSON.stringify(label)}` : name));
  const subject = named.join(", ") + (cells.length > NAMED_CELLS ? ` and ${cells.length - NAMED_CELLS} more` : "");
  const own = first.candidates.find(({ of }) => of.includes(variableOf(first)));
  const cause = own ?? (first.candidates.length === 1 ? first.candidates[0] : undefined);
  const prior = cause
    ? `the prior${own ? "" : ` of ${cause.of[0] ?? "another parameter"}`} (${citeTerm(cause)})`
    : "the prior";
  if (first.diagnosis !== "prior-data conflict") {
    const advice =
      "If it is tighter than you meant, check its units and widen it. Otherwise report the dependence, or add data.";
    return `${subject}: the data say little beside the prior, so the result mostly repeats ${prior}. ${advice}`;
  }
  const pull = Math.abs(first.pull) > CLEAR_PULL ? `, and pulls ${first.name} ${first.pull > 0 ? "up" : "down"}` : "";
  const advice =
    "Unless you believe it over the data, check its units, then widen it or give it heavier tails, and refit.";
  return `${subject}: ${prior} conflicts with the data${pull}. ${advice}`;
}

export function concludePriors(
  run: Run,
  cells: Cell[],
  { hasPrior, hasData }: { hasPrior: boolean; hasData: boolean },
) {
  const [conflicts, weak] = [
    cells.filter(({ diagnosis }) => diagnosis === "prior-data conflict"),
    cells.filter(({ diagnosis }) => diagnosis === "strong prior / weak likelihood"),
  ];
  const byVariable = [conflicts, weak].flatMap((some) => [...Map.groupBy(some, variableOf).values()]);
  const isUnreliable = run.statistics.converged === false;
  const sentences = [
    isUnreliable && "The run did not converge, so this check is unreliable.",
    !hasData && "The program has no likelihood, so its draws are those of the prior.",
    !hasPrior && "No prior was found to scale: the priors are flat, or their sum needs to be given as lprior.",
    conflicts.length > 0 && "A prior conflicts with the data, and changes the answer: see findings.",
    hasData && weak.length > 0 && "The data say little about some parameters: see findings.",
    hasData && hasPrior && byVariable.length === 0 && "No parameter is sensitive to the priors.",
  ];
  const isClear = hasData && hasPrior && !isUnreliable && weak.length === 0;
  return {
    verdict: conflicts.length > 0 ? ("failed" as const) : isClear ? ("passed" as const) : ("inconclusive" as const),
    message: sentences.filter(Boolean).join(" "),
    conflicts: conflicts.map(({ name }) => name),
    weakly_informed: weak.map(({ name }) => name),
    findings: hasData
      ? trimList(
          byVariable.map((each) => finding(each as [Cell])),
          FINDINGS_BYTES,
        )
      : [],
  };
}
