import { Hono } from "hono";
import type { App } from "./context.ts";

export const pythonRoutes = new Hono<App>();
