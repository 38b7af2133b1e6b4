import { z } from "zod";
import { nodeFolderNames, nodeFoldersOf, uploadNames } from "../../hub/tables/datasets.ts";
import { sharesBy, sharesWith } from "../../hub/tables/shares.ts";
import { defineTool, ok, READS } from "../tool.ts";
import { findEntry, pendingUploads, placeOf, sharedName } from "./resolve.ts";

const tiersSchema = z.record(z.string(), z.enum(["staged", "uploaded"]));

export const listDatasets = defineTool({
  name: "list_datasets",
  title: "List datasets",
  description:
    "Lists the shared datasets and your uploads. A staged one has sealed test rows; any can be used with " +
    "fit_and_evaluate, sample and load_dataset. Next: get_data_summary.",
  input: z.strictObject({}),
  output: z.object({
    status: z.literal("ok"),
    datasets: z.array(z.string()),
    tiers: tiersSchema,
    uploaded: z.array(z.string()),
    uploaded_tiers: tiersSchema,
    shared_with: z.record(z.string(), z.array(z.string())).optional().describe("The readers of each upload"),
    pending: z.array(z.object({ dataset: z.string(), job_id: z.string() })).optional(),
    problems: z.record(z.string(), z.string()).optional(),
  }),
  annotations: READS,
  run(_, { hub, user }) {
    const tiersOf = (names: string[]) =>
      names.flatMap((name) => {
        const entry = findEntry(hub, user, name);
        return entry ? [[name, entry.test ? "staged" : "uploaded"]] : [];
      });
    const shared = tiersOf([...nodeFolderNames(hub.sql, null), ...sharesWith(hub.sql, user).map(sharedName)]);
    const uploaded = tiersOf(uploadNames(hub.sql, user));
    const readers = Array.from(
      Map.groupBy(sharesBy(hub.sql, user), ({ name }) => name),
      ([name, shares]) => [name, shares.map(({ reader }) => reader)],
    );
    const pending = pendingUploads(hub, user);
    const problems = [...nodeFolderNames(hub.sql, null), ...nodeFolderNames(hub.sql, user)].flatMap((name) =>
      nodeFoldersOf(hub.sql, placeOf(user, name)).flatMap(({ problem, test }) => {
        const text = problem ?? (test?.problem && `In test.csv: ${test.problem}`);
        return text ? [[name, text]] : [];
      }),
    );
    return ok({
      datasets: shared.map(([name]) => name),
      tiers: Object.fromEntries(shared),
      uploaded: uploaded.map(([name]) => name),
      uploaded_tiers: Object.fromEntries(uploaded),
      ...(readers.length > 0 && { shared_with: Object.fromEntries(readers) }),
      ...(pending.length > 0 && { pending }),
      ...(problems.length > 0 && { problems: Object.fromEntries(problems) }),
    });
  },
});
