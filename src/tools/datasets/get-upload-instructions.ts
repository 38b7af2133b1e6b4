import { z } from "zod";
import { UPLOAD_NAME_PREFIX } from "../../protocol/datasets.ts";
import { formatBytes, LIMITS } from "../../protocol/limits.ts";
import { nameSchema, randomHex } from "../../protocol/names.ts";
import { defineTool, ok, READS } from "../tool.ts";
import { stagingPath } from "./resolve.ts";
import { checkUpload, requireUploadOrigin, UPLOAD_LINK_SECONDS } from "./uploading.ts";

export const getUploadInstructions = defineTool({
  name: "get_upload_instructions",
  title: "How to upload a dataset",
  description:
    "How to upload a CSV, TSV, .xlsx or Parquet file without passing it through the chat: a curl command, and " +
    "upload_page, a link that the user opens in a browser. The link works once, for an hour.",
  input: z.strictObject({ name: nameSchema.optional().describe("The dataset becomes _uploaded/<name>") }),
  output: z.object({
    status: z.literal("ok"),
    upload_url_template: z.string(),
    method: z.literal("POST"),
    fields: z.record(z.string(), z.string()),
    example_curl: z.string(),
    upload_page: z.string(),
    limits: z.string(),
    staging: z.string(),
  }),
  annotations: READS,
  run({ name }, call) {
    checkUpload(call, name);
    const origin = requireUploadOrigin(call);
    const token = call.hub.links.sign("upload", [call.user, randomHex(16), name ?? ""].join("/"), UPLOAD_LINK_SECONDS);
    const example = name ?? "my_data";
    return ok({
      upload_url_template: `${origin}/dataset/{name}`,
      method: "POST",
      fields: {
        train: "Required. The table, with a header row: CSV, TSV, .xlsx or Parquet.",
        dataset_md: "Optional. Markdown; a line `response_col: NAME` names the response.",
        read: "Optional. JSON, as in upload_dataset. With no train, the last file is read again.",
      },
      example_curl: `curl -H "Authorization: Bearer $FERMIAC_TOKEN" -F train=@train.csv ${origin}/dataset/${example}`,
      upload_page: `${origin}/upload/${token}`,
      limits: `${formatBytes(LIMITS.requestUploadBytes)}, or ${formatBytes(LIMITS.resumableUploadBytes)} with \`fermiac upload NAME FILE\`.`,
      staging: `Test rows are never uploaded. The operator places them at ${stagingPath({ owner: call.user, name: UPLOAD_NAME_PREFIX + example })}.`,
    });
  },
});
