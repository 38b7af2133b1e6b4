// The node's HTTPS side: bytes to and from R2, and questions for the Hub. Each is retried until its signal aborts.
import { createWriteStream } from "node:fs";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import type { ClientRequest, IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry, { type RetryContext } from "p-retry";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { HEARTBEAT, NODE_HEADER, PROTOCOL_HEADER, PROTOCOL_VERSION } from "../../../src/protocol/messages.ts";
import { randomHex } from "../../../src/protocol/names.ts";
import { USER_AGENT } from "../../../src/protocol/product.ts";
import type { Question } from "../../../src/protocol/tasks.ts";
import { FILE_PART_BYTES } from "../../../src/protocol/workspace-files.ts";
import { FirewallError, failureOf, isDiskFullError } from "./refusals.ts";

const READ_BYTES = 1024 * 1024;
const TRIES_WHEN_BLOCKED = 4;
/** Quick retries would keep an overloaded Hub overloaded. */
const OVERLOADED_WAIT_MS = 10_000;

interface Body {
  length: number;
  /** Called anew for each try. A chunk may be overwritten once the next is asked for. */
  chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

const bytesBody = (bytes: Uint8Array): Body => ({ length: bytes.length, chunks: () => [bytes] });
const jsonBody = (value: unknown): Body => bytesBody(Buffer.from(JSON.stringify(value ?? null)));

function fileBody(file: FileHandle, start: number, length: number): Body {
  async function* chunks() {
    const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, length));
    for (let done = 0; done < length; ) {
      const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, length - done), start + done);
      if (bytesRead === 0) {
        throw new FermiacError("file_changed", "A file shrank while it was being stored.", "Finish writing it first.");
      }
      done += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }
  return { length, chunks };
}

async function writeBody(outgoing: ClientRequest, body: Body): Promise<void> {
  for await (const chunk of body.chunks()) {
    await new Promise<void>((resolve, reject) => outgoing.write(chunk, (error) => (error ? reject(error) : resolve())));
  }
  outgoing.end();
}

export const nodeHeaders = (token: string, nodeId: string): Record<string, string> => ({
  authorization: `Bearer ${token}`,
  "user-agent": USER_AGENT,
  [NODE_HEADER]: nodeId,
  [PROTOCOL_HEADER]: String(PROTOCOL_VERSION),
});

/** False for the Worker's own refusals and for local disk errors, which a retry would not fix. */
function isWorthRetrying({ error, attemptNumber }: RetryContext): boolean {
  if (error instanceof FirewallError) return attemptNumber < TRIES_WHEN_BLOCKED;
  return !(error instanceof FermiacError) && !("path" in error) && !isDiskFullError(error);
}

export type HubClient = ReturnType<typeof createHubClient>;

export function createHubClient(url: string, headers: Record<string, string>, stopping: AbortSignal) {
  // An import statement would also load the module's lazy exports, and with them all of undici.
  const transport = url.startsWith("https:")
    ? process.getBuiltinModule("node:https")
    : process.getBuiltinModule("node:http");

  function request<Value>(
    method: string,
    path: string,
    body: Body,
    read: (response: IncomingMessage) => Promise<Value>,
    jobSignal?: AbortSignal,
  ): Promise<Value> {
    const signal = jobSignal ? AbortSignal.any([jobSignal, stopping]) : stopping;
    const attempt = async () => {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const options = {
          method,
          signal,
          timeout: 2 * HEARTBEAT.silentMs,
          headers: { ...headers, "content-length": body.length },
        };
        const outgoing = transport.request(new URL(`/node/${path}`, url), options, resolve);
        outgoing.on("error", reject).on("timeout", () => outgoing.destroy(new Error("The Worker went silent.")));
        writeBody(outgoing, body).catch((error) => outgoing.destroy(error));
      });
      if (response.statusCode === 200) return read(response);
      const failure = await failureOf(response, (status) => status < 500);
      if (failure.cause === "overloaded") await sleep(OVERLOADED_WAIT_MS * (1 + Math.random()), null, { signal });
      throw failure;
    };
    const backoff = { retries: Number.POSITIVE_INFINITY, minTimeout: 100, maxTimeout: 5000 };
    return pRetry(attempt, { ...backoff, signal, shouldRetry: isWorthRetrying });
  }

  const send = <Answer>(method: string, path: string, body: Body, signal?: AbortSignal) =>
    request(method, path, body, json, signal) as Promise<Answer>;
  const query = (params: Record<string, string>) => new URLSearchParams(params).toString();

  async function putWhole(key: string, body: Body, signal?: AbortSignal): Promise<string> {
    return (await send<{ link: string }>("PUT", `object?${query({ key })}`, body, signal)).link;
  }

  /** Stores a file that is already open, such as a workspace file that was opened without following links. */
  async function putOpenFile(key: string, file: FileHandle, signal?: AbortSignal): Promise<string> {
    const { size } = await file.stat();
    if (size <= FILE_PART_BYTES) return putWhole(key, fileBody(file, 0, size), signal);
    const { upload } = await send<{ upload: string }>("POST", `parts?${query({ key })}`, jsonBody(null), signal);
    const parts: unknown[] = [];
    for (let start = 0; start < size; start += FILE_PART_BYTES) {
      const path = `parts?${query({ key, upload, part: String(parts.length + 1) })}`;
      parts.push(await send("PUT", path, fileBody(file, start, Math.min(FILE_PART_BYTES, size - start)), signal));
    }
    return (await send<{ link: string }>("POST", `parts/complete?${query({ key, upload })}`, jsonBody(parts), signal))
      .link;
  }

  return {
    /** Each `put` stores an object in R2 and returns its signed link, which lacks only the job's `origin` in front. */
    putBytes: (key: string, bytes: Uint8Array, signal?: AbortSignal) => putWhole(key, bytesBody(bytes), signal),
    putOpenFile,
    async putFile(key: string, path: string, signal?: AbortSignal): Promise<string> {
      await using file = await open(path);
      return await putOpenFile(key, file, signal);
    },

    /** The file appears at `path` whole or not at all. */
    async getFile(key: string, path: string, signal?: AbortSignal): Promise<void> {
      const partial = `${path}.${randomHex(8)}.part`;
      try {
        const save = (response: IncomingMessage) => pipeline(response, createWriteStream(partial));
        await request("GET", `object?${query({ key })}`, bytesBody(new Uint8Array()), save, signal);
        await rename(partial, path);
      } finally {
        await rm(partial, { force: true });
      }
    },

    /** Hands `read` the bytes that a user is sending. A relay can be read once, so a broken transfer is refused. */
    readRelay: (relay: string, read: (body: IncomingMessage) => Promise<void>, signal: AbortSignal) =>
      request("GET", `relay/${relay}`, bytesBody(new Uint8Array()), read, signal),

    /** Sends a range of a file to the user who is waiting for it. */
    async writeRelay(
      relay: string,
      file: FileHandle,
      start: number,
      length: number,
      signal: AbortSignal,
    ): Promise<void> {
      for (let part = 0, left = length; left > 0; part++, left -= FILE_PART_BYTES) {
        const body = fileBody(file, start + length - left, Math.min(left, FILE_PART_BYTES));
        await send("PUT", `relay/${relay}?part=${part}${left > FILE_PART_BYTES ? "&more" : ""}`, body, signal);
      }
    },

    async ask<Params, Answer>(
      question: Question<Params, Answer>,
      params: Params,
      signal?: AbortSignal,
    ): Promise<Answer> {
      const { answer } = await send<{ answer: unknown }>("POST", `ask/${question.name}`, jsonBody(params), signal);
      return question.answer.parse(answer);
    },
  };
}
