// Makes a tool's result from what a kernel did.
import { formatBytes, jsonBytes, LIMITS } from "../../../src/protocol/limits.ts";
import { newFileKey } from "../../../src/protocol/names.ts";
import type { PythonRequest } from "../../../src/protocol/python.ts";
import type { Reply, Result } from "../../../src/protocol/replies.ts";
import type { ComputeNode, Job } from "../service.ts";
import { type Attachments, attach, type WorkspacePlace } from "./attachments.ts";
import type { Attempt } from "./attempt.ts";
import { clipToFit } from "./clip-text.ts";
import { storeStanData } from "./stan-data.ts";

/** Room left for the Hub's notes about lost variables or a new workspace. */
const HUB_BYTES = 600;
const LINK_AND_NOTE_BYTES = 430;
const TEXTS = ["stdout", "stderr", "result", "modified_code", "traceback", "docs"];

function statusOf({ done, stop }: Attempt): Result {
  if (!stop) return done.error ? { status: "error", ...done.error } : { status: "ok" };
  const place = done.error?.message.match(/ \(line (\d+)\)$/)?.[1];
  return { ...stop.toResult(), ...(place && { message: `${stop.message} It was at line ${place}.` }) };
}

function fieldsOf(op: PythonRequest["op"], attempt: Attempt, { figures, files, displays, url }: Attachments): Result {
  const { linked: _, cut: __, ...fields } = attempt.done.fields;
  const status = statusOf(attempt);
  const succeeded = status.status === "ok";
  const [stdout, stderr] = [attempt.stdout.text, attempt.stderr.text];
  if (op === "execute") {
    const { auto_imports_added = [], modified_code, result = null } = fields;
    const ending = attempt.stop ? `${stderr && !stderr.endsWith("\n") ? "\n" : ""}${status.message}\n` : "";
    return {
      ...status,
      stdout,
      stderr: stderr + ending,
      status_code: succeeded ? 0 : 1,
      execution_status: succeeded ? "success" : attempt.stop?.code === "timeout" ? "timeout" : "error",
      auto_imports_added,
      modified_code,
      result,
      figures,
      files,
      ...(displays.length > 0 && { displays }),
    };
  }
  // A syntax error is reported as an ordinary result, as it is for `execute`.
  if (op === "analyze" && !succeeded) fields.execution_status = "error";
  const extras = Object.entries({ url, figures, files, displays, stdout, stderr, traceback: attempt.done.traceback });
  const present = Object.fromEntries(extras.filter(([, value]) => value?.length));
  return { ...status, ...(op === "call" && { success: succeeded }), ...fields, ...present, status: status.status };
}

export async function resultOf(
  node: ComputeNode,
  job: Job,
  workspace: WorkspacePlace,
  op: PythonRequest["op"],
  attempt: Attempt,
): Promise<Reply> {
  if (op === "stan_data" && statusOf(attempt).status === "ok")
    return { result: await storeStanData(node, job, workspace, attempt.done) };
  const attachments = await attach(node, job, workspace, attempt.done);
  const result = fieldsOf(op, attempt, attachments);
  const { cut } = attachments;
  if (typeof attempt.done.fields.cut === "string") cut.push(attempt.done.fields.cut);

  const room = LIMITS.resultBytes - HUB_BYTES - jsonBytes(cut);
  if (jsonBytes(result) > room) {
    const texts = Object.fromEntries(
      TEXTS.flatMap((name) => (typeof result[name] === "string" ? [[name, result[name]]] : [])),
    );
    const fixedBytes = jsonBytes({ ...result, ...Object.fromEntries(Object.keys(texts).map((name) => [name, ""])) });
    const clipped = clipToFit(texts, room - fixedBytes, LINK_AND_NOTE_BYTES + job.origin.length);
    const storing = Object.entries(clipped).map(async ([name, text]) => {
      const capture = name === "stdout" || name === "stderr" ? attempt[name] : undefined;
      const [key, whole, file] = [
        newFileKey(job.user, `${name}.txt`, { workspace: workspace.name }),
        Buffer.from(String(result[name])),
        capture?.finishFile(),
      ];
      cut.push(`${name} was ${formatBytes(capture?.size ?? whole.length)}; see ${name}_url.`);
      result[name] = text;
      result[`${name}_url`] = job.origin + (await (file ? node.hub.putFile(key, file) : node.hub.putBytes(key, whole)));
    });
    await Promise.all(storing);
  }
  if (cut.length > 0) result.cut = cut;
  return { result, images: attachments.images.length > 0 ? attachments.images : undefined };
}
