import { z } from "zod";
import { FermiacError } from "../../protocol/errors.ts";
import { normalisePath } from "../../protocol/workspace-files.ts";
import { attachmentSchema, downloadAttachment } from "../../storage/attachments.ts";
import { requireUploadOrigin, UPLOAD_LINK_SECONDS } from "../datasets/uploading.ts";
import { creationSchema, workspaceArgument } from "../python/workspaces.ts";
import { type Call, DESTROYS, defineTool, ok } from "../tool.ts";
import { WORKSPACE_UPLOAD_LINK } from "./links.ts";
import { writeFile } from "./transfers.ts";

/** The call answers with a job id long before this, and the transfer goes on. */
const ATTACHMENT_MS = 3600_000;

const namesFolder = (path: string): boolean => path.endsWith("/") || normalisePath(path) === "";

const badArguments = (message: string) =>
  new FermiacError("invalid_arguments", message, "With neither file nor text, upload_file gives a link for a browser.");

/** The link's subject ends in a slash if the user's own file names are kept. */
function offerPage(call: Call, workspace: string, path: string) {
  const origin = requireUploadOrigin(call);
  const subject =
    [call.user, workspace, normalisePath(path)].filter(Boolean).join("/") + (namesFolder(path) ? "/" : "");
  const token = call.hub.links.sign(WORKSPACE_UPLOAD_LINK, subject, UPLOAD_LINK_SECONDS);
  return ok({
    upload_page: `${origin}/${WORKSPACE_UPLOAD_LINK}/${token}`,
    message:
      "Nothing is uploaded yet. Give the user this link, which works for an hour; list_files shows what arrived.",
  });
}

export const uploadFile = defineTool({
  name: "upload_file",
  title: "Upload a file",
  description:
    "Puts any file in the Python workspace, replacing any at path: a chat attachment, or a short text. With neither, " +
    "returns upload_page, where the user drops files of up to 5 GB.",
  input: z.strictObject({
    path: z.string().default("").describe("End in / to keep the file's name"),
    file: attachmentSchema.optional(),
    text: z.string().optional(),
    workspace: workspaceArgument,
  }),
  output: z.object({
    path: z.string().optional(),
    bytes: z.number().optional(),
    url: z.string().optional(),
    upload_page: z.string().optional(),
    ...creationSchema.shape,
  }),
  annotations: DESTROYS,
  meta: { "openai/fileParams": ["file"] },
  async run({ path: given, file, text, workspace }, call) {
    if (!file && text === undefined) return offerPage(call, workspace, given);
    if (file && text !== undefined) throw badArguments("upload_file takes file or text, not both.");
    const ownName = file?.file_name?.split("/").at(-1);
    if (namesFolder(given) && !ownName) throw badArguments("upload_file needs a path that ends in the file's name.");
    const path = normalisePath(namesFolder(given) ? `./${normalisePath(given)}/${ownName}` : given);
    if (!file) {
      const bytes = new Blob([text ?? ""]);
      return writeFile(call, { workspace, path, length: bytes.size }, bytes.stream());
    }
    requireUploadOrigin(call);
    const { body } = await downloadAttachment(file.download_url, ATTACHMENT_MS);
    return writeFile(call, { workspace, path }, body ?? new Blob([]).stream());
  },
});
