import { z } from "zod";
import { newUploadKey, uploadResultSchema } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { nameSchema } from "../../protocol/names.ts";
import { attachmentSchema, storeAttachment } from "../../storage/attachments.ts";
import { DESTROYS, defineTool } from "../tool.ts";
import { checkUpload, notesSchema, submitUpload } from "./uploading.ts";

export const uploadDataset = defineTool({
  name: "upload_dataset",
  title: "Upload a dataset",
  description:
    "Stores a table as _uploaded/<name>, replacing any of that name. Give csv for a small table, or file for one " +
    "attached to the chat. Never retype a long table: use get_upload_instructions.",
  input: z.strictObject({
    name: nameSchema,
    csv: z.string().optional().describe("The table's text, with a header row"),
    file: attachmentSchema.optional(),
    dataset_md: notesSchema.default("").describe("Notes; a line `response_col: NAME` names the response"),
    expected_rows: z.int().nonnegative().optional().describe("Refuses the table unless it has this many data rows"),
  }),
  output: uploadResultSchema,
  annotations: DESTROYS,
  meta: { "openai/fileParams": ["file"] },
  async run({ name, csv, file, dataset_md, expected_rows }, call) {
    if ((csv === undefined) === (file === undefined)) {
      throw new FermiacError(
        "invalid_arguments",
        "upload_dataset takes exactly one of csv and file.",
        "For a file on your own computer, use get_upload_instructions.",
      );
    }
    checkUpload(call, name);
    const key = newUploadKey(call.user);
    await (file ? storeAttachment(call.hub.bucket, key, file.download_url) : call.hub.bucket.put(key, csv ?? ""));
    return submitUpload(call, { name, key, notes: dataset_md, expected: { rows: expected_rows } });
  },
});
