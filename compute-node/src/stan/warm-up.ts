import type { NodeSettings } from "../settings.ts";

/**
 * How long to put off warming the Stan tools and Matplotlib. A node that serves libraries is likely to be called for one
 * first, and importing it needs the cores.
 */
export const warmUpDelayMs = ({ libraries }: NodeSettings): number => (libraries.length > 0 ? 4000 : 0);
