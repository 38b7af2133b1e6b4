import { expect } from "vitest";
import { commandOf } from "../support/product.ts";

/** Runs code as `user`, and returns the result whether or not the code failed. */
export const run = (user, code, args = {}) => user.call("execute_python", { code, ...args });

/** Runs code that must succeed. */
export async function succeed(user, code, args = {}) {
  const result = await run(user, code, args);
  expect(result, result.stderr).toMatchObject({ status: "ok", status_code: 0, execution_status: "success" });
  return result;
}

/** Follows a link without a key. */
export const download = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());

export const isPng = (bytes) => bytes.subarray(1, 4).toString() === "PNG";

/** The product's processes that run `sleep SECONDS`. */
export const sleepers = (product, seconds) =>
  product.processes().filter(({ pid }) => commandOf(pid).startsWith(`sleep ${seconds}`));

export const post = (user, path, body = {}) => user.fetch(path, { method: "POST", body: JSON.stringify(body) });

/** Starts code over the streaming route, and resolves with its job id once it has printed. */
export async function startJob(user, code, args = {}) {
  const reader = (await post(user, "/execute/stream", { code, ...args })).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let text = "";
  while (!text.includes("event: stdout")) {
    const { value, done } = await reader.read();
    if (done) throw new Error(`The code ended without printing: ${text}`);
    text += value;
  }
  await reader.cancel();
  return text.match(/job_[0-9a-f]{16}/)[0];
}
