import type * as Http from "node:http";
import { pipeline } from "node:stream/promises";
import { createParser } from "eventsource-parser";
import type { Progress } from "../../src/protocol/messages.ts";
import { USER_AGENT } from "../../src/protocol/product.ts";
import type { Result } from "../../src/protocol/replies.ts";

/** A call that the server refused or could not finish. */
export class CallError extends Error {
  readonly code: string;
  readonly hint: string;
  /** The whole error result, with fields such as `line` or `density_check`. */
  readonly result: Result;

  constructor(result: Result) {
    super(String(result.message));
    this.name = "CallError";
    this.code = String(result.code);
    this.hint = String(result.hint ?? "");
    this.result = result;
  }
}

/** `overloaded` is not among them: another try would add to the load. */
const TRANSIENT_CODES = [
  "unreachable",
  "interrupted",
  "internal_error",
  "transfer_broken",
  "file_conflict",
  "ECONNRESET",
];

/** Whether a part of a transfer that failed in this way may succeed if it is tried again. */
export const isTransient = (error: Error): boolean => TRANSIENT_CODES.includes((error as CallError).code);

export interface CallOptions {
  onProgress?(progress: Progress): void;
  /** Aborting it stops the waiting, not the job: use `cancel_job` for that. */
  signal?: AbortSignal;
}

interface StreamInit {
  method?: string;
  headers?: Record<string, string>;
  body?: string | AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

export class FermiacClient {
  readonly url: string;
  readonly token: string;

  constructor({ url, token }: { url: string; token: string }) {
    this.url = new URL(url).origin;
    this.token = token;
  }

  /** Any route, with the key. */
  async fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("authorization", `Bearer ${this.token}`);
    try {
      return await fetch(this.url + path, { ...init, headers });
    } catch (error) {
      init.signal?.throwIfAborted();
      throw this.#unreachable(((error as Error).cause ?? error) as Error);
    }
  }

  #unreachable({ message, code }: NodeJS.ErrnoException): CallError {
    const hint = "Check the URL, and that the server runs.";
    return new CallError({ code: "unreachable", message: `Cannot reach ${this.url}: ${message || code}`, hint });
  }

  #parse(status: number | undefined, text: string): Result {
    try {
      return JSON.parse(text);
    } catch {
      const message = `${this.url} answered ${status}, and not as Fermiac does.`;
      throw new CallError({ code: "unreachable", message, hint: "Check the URL." });
    }
  }

  /** A route that answers in JSON. Throws a `CallError` if it refuses. */
  async json<Answer = Result>(path: string, init?: RequestInit): Promise<Answer> {
    const response = await this.fetch(path, init);
    const result = this.#parse(response.status, await response.text());
    if (!response.ok) throw new CallError(result);
    return result as Answer;
  }

  /**
   * Any route, with the key, as streams. Unlike fetch it does not take a third of a short command's time to load, or give
   * up on a stream that is quiet for 300 s.
   */
  request(path: string, { method = "GET", headers, body, signal }: StreamInit = {}): Promise<Http.IncomingMessage> {
    const { request } = process.getBuiltinModule(
      this.url.startsWith("https:") ? "node:https" : "node:http",
    ) as typeof Http;
    const own = { authorization: `Bearer ${this.token}`, "user-agent": USER_AGENT };
    return new Promise((resolve, reject) => {
      const outgoing = request(this.url + path, { method, headers: { ...own, ...headers }, signal }, resolve);
      outgoing.on("error", (error: Error) => reject(signal?.aborted ? signal.reason : this.#unreachable(error)));
      if (typeof body === "object") pipeline(body, outgoing).catch(reject);
      else outgoing.end(body);
    });
  }

  /** The JSON of an answer to `request`. Throws a `CallError` if it is a refusal. */
  async resultOf(response: Http.IncomingMessage): Promise<Result> {
    const result = this.#parse(response.statusCode, (await response.setEncoding("utf8").toArray()).join(""));
    if (Number(response.statusCode) >= 300) throw new CallError(result);
    return result;
  }

  /** Posts to a route that answers in server-sent events, and hands each to `onEvent` as it arrives. */
  async events(
    path: string,
    body: unknown,
    onEvent: (name: string, data: Result) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    const headers = { accept: "text/event-stream", "content-type": "application/json" };
    const response = await this.request(path, { method: "POST", headers, body: JSON.stringify(body), signal });
    if (response.statusCode !== 200) throw new CallError(await this.resultOf(response));
    response.setEncoding("utf8");
    const parser = createParser({ onEvent: ({ event = "message", data }) => onEvent(event, JSON.parse(data)) });
    try {
      for await (const text of response) parser.feed(text);
    } catch (error) {
      signal?.throwIfAborted();
      if ((error as NodeJS.ErrnoException).code !== "ECONNRESET") throw error;
      const hint = "The job goes on: find it with list_jobs.";
      throw new CallError({ code: "interrupted", message: "The connection dropped.", hint });
    }
  }

  /**
   * Calls a tool and waits for its result, however long the job takes. Throws a `CallError` for an error, except for
   * Python code that ran and failed, whose result has the traceback.
   */
  async call(tool: string, args: object = {}, options: CallOptions = {}): Promise<Result> {
    let result: Result = { status: "error", code: "interrupted", message: "The server closed the connection." };
    const onEvent = (name: string, data: Result) => {
      if (name === "progress") options.onProgress?.(data as Progress);
      else result = data;
    };
    await this.events(`/v1/tools/${encodeURIComponent(tool)}`, args, onEvent, options.signal);
    if (result.status === "running") return this.call("wait_job", { job_id: result.job_id }, options);
    if (result.status === "error" && !("execution_status" in result)) throw new CallError(result);
    return result;
  }
}
