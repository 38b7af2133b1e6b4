import type { ErrorResult } from "./errors.ts";

export type Result = Record<string, unknown>;

/** What a call answers, before an interface gives it its own shape. */
export interface Reply {
  result: Result;
  isError?: boolean;
  /** `data` is base64. */
  images?: { mimeType: string; data: string }[];
}

export const errorReply = (result: ErrorResult): Reply => ({ result, isError: true });

/** A tool as clients see it. */
export interface ToolListing {
  name: string;
  title?: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; openWorldHint: boolean };
  _meta?: Record<string, unknown>;
}
