import type { Server, ServerCapabilities } from "@modelcontextprotocol/server";
import type { Context } from "hono";
import type { App } from "./context.ts";

export const extraCapabilities: ServerCapabilities = {};

/** Adds prompts and resources. It runs for every request, so it only sets handlers. */
export function addExtras(_server: Server, _c: Context<App>): void {}
