// How the tools that remain are described under `--no-stan`, where their usual words name runs and Stan's tools.
import type { ToolListing } from "../protocol/replies.ts";
import type { Schema } from "./schemas/portable.ts";

const REWORDED: Record<string, (usual: string) => Partial<ToolListing>> = {
  get_capabilities: () => ({ description: "The call order, the limits and the online nodes." }),
  list_datasets: () => ({
    description:
      "Lists the shared datasets and your uploads, for load_dataset in execute_python. Next: get_data_summary.",
  }),
  get_data_summary: () => ({
    description: "A dataset's size, responses, dataset.md and column statistics (training rows only).",
  }),
  search: (usual) => ({ description: usual.replace("datasets, runs and reports", "datasets") }),
  execute_python: (usual) => ({ description: usual.replace(" load_run(run_id) for ArviZ data,", "") }),
  delete_data: () => ({ title: "Delete an upload", description: "Deletes one of your uploads for good." }),
};
const STAN_ARGUMENTS = ["run_id", "report_id"];

export function withoutStan(listing: ToolListing): ToolListing {
  const { properties = {} } = listing.inputSchema as Schema;
  const kept = Object.entries(properties).filter(([name]) => !STAN_ARGUMENTS.includes(name));
  const inputSchema = { ...listing.inputSchema, properties: Object.fromEntries(kept) };
  return { ...listing, ...REWORDED[listing.name]?.(listing.description), inputSchema };
}
