// What the dataset routes ask of the Hub.
import { z } from "zod";
import { nameSchema } from "../../protocol/names.ts";
import { defineOperation, type Operation, ok } from "../tool.ts";
import { resolveEntry } from "./resolve.ts";
import { checkUpload, notesSchema, submitUpload } from "./uploading.ts";

const link = z.string().optional();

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
    input: z.object({ name: nameSchema, key: z.string(), notes: notesSchema, link }),
    run: (args, call) => submitUpload(call, { ...args, expected: {} }),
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
