// Where a page may lead depends on how its reader got in.
import { z } from "zod";
import { HOME_PATHS } from "../../protocol/home-paths.ts";
import { LINK_LIFETIME_SECONDS } from "../../storage/links.ts";
import type { Call } from "../tool.ts";

export const accessSchema = z.discriminatedUnion("by", [
  z.object({ by: z.literal("key") }),
  z.object({ by: z.literal("sign-in") }),
  z.object({ by: z.literal("link"), expires: z.number() }),
]);
export type Access = z.infer<typeof accessSchema>;

/** Each gives a URL, or undefined where this reader may not go. */
export interface PageLinks {
  file(key: string): string;
  archive(prefix: string): string;
  /** Whether this reader may look into something that the page lists, by when it was made. */
  mayOpen(createdAt: string): boolean;
  /** A run that the page lists, and that `mayOpen` allows. */
  listedRun(runId: string): string;
  /** A run that the page only mentions, such as a prediction's parent. */
  otherRun(runId: string): string | undefined;
  history(dataset: string): string | undefined;
}

/** A link opens what it named when it was made, and nothing that is reached through it outlasts it. */
export function pageLinks({ hub, user, origin }: Call, access: Access): PageLinks {
  const links = access.by === "link" ? hub.links.until(access.expires) : hub.links;
  const common = {
    file: (key: string) => origin + links.file(key),
    archive: (prefix: string) => origin + links.archive(prefix),
    mayOpen: () => true,
  };
  if (access.by === "sign-in")
    return { ...common, listedRun: HOME_PATHS.run, otherRun: HOME_PATHS.run, history: HOME_PATHS.history };
  const run = (runId: string) => origin + links.report(user, runId);
  if (access.by === "key")
    return { ...common, listedRun: run, otherRun: run, history: (dataset) => origin + links.history(user, dataset) };
  const madeInSecond = access.expires - LINK_LIFETIME_SECONDS;
  return {
    ...common,
    mayOpen: (createdAt) => Math.floor(Date.parse(createdAt) / 1000) <= madeInSecond,
    listedRun: run,
    otherRun: () => undefined,
    history: () => undefined,
  };
}
