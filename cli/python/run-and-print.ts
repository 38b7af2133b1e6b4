import type { Result } from "../../src/protocol/replies.ts";
import { CallError, type FermiacClient } from "../client/client.ts";

/** Prints the output as it comes, then the last expression and any links. `signal` cancels the code. True on success. */
export async function runAndPrint(client: FermiacClient, args: object, signal: AbortSignal): Promise<boolean> {
  let result: Result = { code: "interrupted", message: "The server closed the connection." };
  await client.events("/execute/stream", args, (name, data) => {
    if (name === "stdout") process.stdout.write(String(data.output));
    else if (name === "stderr") process.stderr.write(String(data.error));
    else if (name === "complete") result = data;
    else if (name === "start") {
      const cancel = () => void client.call("cancel_job", { job_id: data.job_id }).catch(() => {});
      if (signal.aborted) cancel();
      else signal.addEventListener("abort", cancel);
    }
  });
  if (result.status === "running") result = await client.call("wait_job", { job_id: result.job_id }, { signal });
  if (!("execution_status" in result)) throw new CallError(result);

  if (result.result !== null) console.log(result.result);
  for (const link of [result.figures, result.displays ?? [], result.files].flat()) console.log(link);
  if (result.status === "error" && result.code !== "python_error") console.error(result.message);
  if (result.workspace_note && "workspace" in args && args.workspace) console.error(result.workspace_note);
  if (result.state_lost && result.state_lost_reason !== result.message) console.error(result.state_lost_reason);
  if (result.result_url) console.error(`The whole value: ${result.result_url}`);
  for (const name of ["stdout", "stderr"]) {
    if (result[`${name}_url`]) console.error(`A copy of ${name}: ${result[`${name}_url`]}`);
  }
  return result.status_code === 0;
}
