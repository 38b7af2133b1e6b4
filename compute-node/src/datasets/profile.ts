// A dataset's profile: the description that the Hub stores when it arrives.
import type { Profile } from "../../../src/protocol/datasets.ts";
import { suggestDataBlock } from "./data-block.ts";
import type { Dataset, Label } from "./dataset.ts";
import { quote } from "./reader/source.ts";

export function reasonFor(label: Label): string {
  if (label.kind === "computed") return `computed from ${quote(label.response)}`;
  if (label.kind !== "lag") return "sealed";
  const copy = label.shift === 0 ? "a copy" : label.shift > 0 ? `lag ${label.shift}` : `lead ${-label.shift}`;
  return `${copy} of ${quote(label.response)}${label.within ? ` within ${quote(label.within)}` : ""}`;
}

export async function profileOf(dataset: Dataset): Promise<Profile> {
  const { format, rows, columns, preview, remarks, suggestedRead } = dataset.train;
  const others = [...dataset.labels].filter(([, { kind }]) => kind !== "response");
  return {
    ...{ format, rows, preview, suggestedRead },
    remarks: [...remarks, ...dataset.notes.remarks],
    columns: columns.map(({ summary }) => summary),
    responses: dataset.responses,
    sealed: Object.fromEntries(others.map(([name, label]) => [name, reasonFor(label)])),
    maxEvaluations: dataset.notes.maxEvaluations,
    dataBlock: await suggestDataBlock(dataset),
  };
}
