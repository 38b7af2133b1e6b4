import type { NodeSettings } from "../settings.ts";

/** A node that is started with libraries is likely to be called for one first, and importing it needs the cores. */
export const warmUpDelayMs = ({ libraries }: NodeSettings): number => (libraries.length > 0 ? 4000 : 0);
