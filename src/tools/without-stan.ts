// How the tools that remain are described under `--no-stan`, where their usual words name runs and Stan's tools.
import type { ToolListing } from "../protocol/replies.ts";
import type { Schema } from "./schemas/portable.ts";

const DESCRIPTIONS: Record<string, (usual: string) => string> = {
  get_capabilities: () => "The call order, the limits and the online nodes.",
  list_datasets: () =>
    "Lists the shared datasets and your uploads, for load_dataset in execute_python. Next: get_data_summary.",
  get_data_summary: () => "A dataset's size, responses, dataset.md and column statistics (training rows only).",
  search: (usual) => usual.replace("datasets, runs and reports", "datasets"),
  execute_python: (usual) => usual.replace(" load_run(run_id) for ArviZ data,", ""),
  delete_data: () => "Deletes one of your uploads for good.",
};
const STAN_ARGUMENTS = ["run_id", "report_id"];

export function withoutStan(listing: ToolListing): ToolListing {
  const { properties = {} } = listing.inputSchema as Schema;
  const kept = Object.entries(properties).filter(([name]) => !STAN_ARGUMENTS.includes(name));
  return {
    ...listing,
    description: DESCRIPTIONS[listing.name]?.(listing.description) ?? listing.description,
    inputSchema: { ...listing.inputSchema, properties: Object.fromEntries(kept) },
  };
}
