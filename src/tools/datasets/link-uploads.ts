// What the upload page asks of the Hub, beyond storing a file. A link reaches only the file that was sent through it.
import { z } from "zod";
import { findUpload, loadProfile } from "../../hub/tables/datasets.ts";
import { readUploadTask, UPLOAD_NAME_PREFIX } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { readOptionsSchema } from "../../protocol/read-options.ts";
import { type Call, defineOperation, type Operation, ok } from "../tool.ts";
import { lastFileOf, notesSchema, rereadUpload } from "./uploading.ts";

const JOBS_SEARCHED = 500;

function latestJob({ hub, user }: Call, link: string, attempt?: string) {
  const [job] = hub.jobs
    .list(user, JOBS_SEARCHED)
    .filter(({ kind, memo }) => kind === readUploadTask.kind && memo.link === link)
    .filter(({ memo }) => attempt === undefined || memo.attempt === attempt)
    .sort((a, b) => b.createdAt - a.createdAt);
  if (job) return { id: job.id, dataset: String(job.memo.dataset), key: job.memo.key };
  throw new FermiacError("unknown_upload", "The file has not arrived, so nothing was stored.", "Send it again.");
}

const superseded = (dataset: string) =>
  new FermiacError("upload_conflict", `${dataset} has since been replaced or deleted.`, "Ask for a new upload link.");

export const linkUploadOperations: Operation[] = [
  defineOperation({
    name: "link_upload_state",
    input: z.object({ link: z.string(), attempt: z.string().optional() }),
    async run({ link, attempt }, call) {
      const { id, dataset, key } = latestJob(call, link, attempt);
      const { sql, nodes } = call.hub;
      const reply = await call.follow(id);
      if (reply.result.status === "running")
        return { result: { status: nodes.online().length > 0 ? "running" : "pending" } };
      if (reply.isError) return reply;
      const ref = findUpload(sql, { owner: call.user, name: dataset })?.ref;
      if (!ref || ref.key !== key) throw superseded(dataset);
      return ok({ ref, profile: loadProfile(sql, ref), replaced: reply.result.replaced });
    },
  }),
  defineOperation({
    name: "reread_link_upload",
    input: z.object({
      link: z.string(),
      attempt: z.string().optional(),
      notes: notesSchema.optional(),
      read: readOptionsSchema.optional(),
    }),
    run(args, call) {
      const { dataset, key } = latestJob(call, args.link);
      const name = dataset.slice(UPLOAD_NAME_PREFIX.length);
      if (lastFileOf(call, name)?.key !== key) throw superseded(dataset);
      return rereadUpload(call, { ...args, name });
    },
  }),
];
