import { z } from "zod";
import { newUploadKey, uploadResultSchema } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { nameSchema } from "../../protocol/names.ts";
import { parseReadOptions } from "../../protocol/read-options.ts";
import { attachmentSchema, storeAttachment } from "../../storage/attachments.ts";
import { DESTROYS, defineTool } from "../tool.ts";
import { checkUpload, notesSchema, rereadUpload, submitUpload } from "./uploading.ts";

export const uploadDataset = defineTool({
  name: "upload_dataset",
  title: "Upload a dataset",
  description:
    "Stores a table as _uploaded/<name>, replacing any of that name. Give csv for a small table, or file for one " +
    "attached to the chat. With neither, reads the last file again by read. Never retype a long table: use get_upload_instructions.",
  input: z.strictObject({
    name: nameSchema,
    csv: z.string().optional().describe("The table's text, with a header row"),
    file: attachmentSchema.optional(),
    dataset_md: notesSchema.optional().describe("Notes; a line `response_col: NAME` names the response"),
    // Its keys are checked in `run`, since their schemas would take a kilobyte of every client's tool list.
    read: z
      .looseObject({})
      .optional()
      .describe(
        "A result's suggested_read, or any of: encoding, sheet, delimiter, decimal, header (its line; 0 for none), " +
          "dates (dmy, mdy), text (columns kept as typed), missing (texts), drop_rows, keep_rows (lines), last_row, first_column, last_column",
      ),
    expected_rows: z.int().nonnegative().optional().describe("Refuses the table unless it has this many data rows"),
  }),
  output: uploadResultSchema,
  annotations: DESTROYS,
  meta: { "openai/fileParams": ["file"] },
  async run({ name, csv, file, dataset_md, read, expected_rows }, call) {
    const request = { name, notes: dataset_md, read: read && parseReadOptions(read) };
    const expected = { rows: expected_rows };
    if (csv === undefined && !file && (read || dataset_md !== undefined)) return rereadUpload(call, request, expected);
    if ((csv === undefined) === (file === undefined)) {
      throw new FermiacError(
        "invalid_arguments",
        "upload_dataset takes exactly one of csv and file, or read alone.",
        "For a file on your own computer, use get_upload_instructions.",
      );
    }
    checkUpload(call, name);
    const key = newUploadKey(call.user);
    await (file ? storeAttachment(call.hub.bucket, key, file.download_url) : call.hub.bucket.put(key, csv ?? ""));
    return submitUpload(call, request, key, expected);
  },
});
