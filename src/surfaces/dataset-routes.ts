import { Hono } from "hono";
import type { App } from "./context.ts";

export const datasetRoutes = new Hono<App>();
