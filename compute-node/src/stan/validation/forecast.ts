// A forecast is made at the end of the training rows, so it may know no label of its own block.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { findDependence } from "../density/dependence.ts";
import { randomBelow, type Subject } from "../density/subject.ts";
import type { Finding } from "../density/types.ts";

const DRAWS = 4;

const HINT =
  "Start from the last training rows and simulate forward, as in: real last = y_train[N_train]; for (i in 1:N_test) " +
  "{ log_lik[i] = normal_lpdf(y_test[i] | a + b * last, sigma); last = normal_rng(a + b * last, sigma); } " +
  'To score one step ahead from a lag column, use "horizon": 1.';

/** Throws `label_leak` if `log_lik` reads a lead of the response, or the label of another row of its block. */
export async function requireForecast(subject: Subject, { readsOtherRows, arrangement }: Finding, drawCount: number) {
  const lead = subject.labels.slots.find(({ label }) => label.kind === "lag" && label.shift < 0);
  if (lead) throw new FermiacError("label_leak", `${lead.variable} holds later values of the response.`, HINT);
  if (!readsOtherRows) return;
  const { isIndependent } = await findDependence(subject, randomBelow(drawCount, DRAWS), [], [], arrangement);
  if (isIndependent) return;
  const variables = [...new Set(subject.labels.slots.map(({ variable }) => variable))].join(" or ");
  const message = `log_lik reads the labels of other rows of its block (through ${variables}), which a forecast cannot know.`;
  throw new FermiacError("label_leak", message, HINT);
}
