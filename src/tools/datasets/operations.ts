// What the dataset routes ask of the Hub.
import { z } from "zod";
import { csvKeyOf, storeCsvTask } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { nameSchema } from "../../protocol/names.ts";
import { readOptionsSchema } from "../../protocol/read-options.ts";
import { defineOperation, type Operation, ok } from "../tool.ts";
import { linkUploadOperations } from "./link-uploads.ts";
import { resolveEntry } from "./resolve.ts";
import { checkUpload, notesSchema, rereadUpload, submitUpload } from "./uploading.ts";

const CSV_WAIT_MS = 30 * 60_000;
const link = z.string().optional();
const request = { name: nameSchema, notes: notesSchema.optional(), read: readOptionsSchema.optional() };

export const datasetOperations: Operation[] = [
  defineOperation({
    name: "check_upload",
    input: z.object({ name: nameSchema.optional(), link }),
    run(args, call) {
      checkUpload(call, args.name, args.link);
      return ok({});
    },
  }),
  defineOperation({
    name: "submit_upload",
    input: z.object({ ...request, key: z.string(), link, attempt: z.string().optional() }),
    run: ({ key, ...args }, call) => submitUpload(call, args, key, {}),
  }),
  defineOperation({ name: "reread_upload", input: z.object(request), run: (args, call) => rereadUpload(call, args) }),
  ...linkUploadOperations,
  defineOperation({
    name: "store_csv",
    input: z.object({ dataset: z.string() }),
    async run({ dataset }, { hub, user, origin }) {
      const { ref } = resolveEntry(hub, user, dataset);
      const key = csvKeyOf(ref.key);
      if (await hub.bucket.head(key)) return ok({ key });
      if (hub.nodes.online().length === 0) {
        throw new FermiacError(
          "no_node",
          `No compute node is online to write ${dataset} as CSV.`,
          "Add ?file=train.parquet to get it as it was saved.",
        );
      }
      const reply = await hub.jobs.wait(
        user,
        hub.jobs.submit({ user, origin, tool: "store_csv" }, storeCsvTask, ref),
        CSV_WAIT_MS,
      );
      // The table may have been deleted meanwhile.
      if (!(await hub.bucket.head(ref.key))) await hub.bucket.delete(key);
      return reply.isError ? reply : ok({ key });
    },
  }),
  defineOperation({
    name: "stored_dataset",
    input: z.object({ dataset: z.string() }),
    run({ dataset }, { hub, user }) {
      const { ref, profile } = resolveEntry(hub, user, dataset);
      return ok({ ref, profile: profile() });
    },
  }),
];
