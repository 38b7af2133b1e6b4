import { Hono } from "hono";
import type { App } from "./context.ts";

export const workflowRoutes = new Hono<App>();
