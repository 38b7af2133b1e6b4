import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import { FermiacError } from "../protocol/errors.ts";

export const LINK_LIFETIME_SECONDS = 7 * 24 * 3600;

export type Links = ReturnType<typeof createLinks>;

const lastSegment = (key: string): string => encodeURIComponent(key.slice(key.lastIndexOf("/") + 1).toWellFormed());

/** The last folder of the prefix. */
export const archiveName = (contents: string): string => contents.split("\n", 1)[0]?.split("/").at(-2) ?? "";

/** From the link to a write-up, the link to it as one HTML file. */
export const writeUpFile = (link: string): string => `${link}/report.html`;

export interface OpenedLink {
  subject: string;
  /** In seconds since 1970. */
  expires: number;
  /** In milliseconds since 1970. It is 0 for a link of release 0.1.0. */
  madeAt: number;
  /** The user whom it was made for, where the subject does not tell. */
  holder?: string;
}

/** Signed, expiring links. A token made for one `purpose` opens nothing of another. */
function createSigner(secret: string, lastExpiry: number) {
  const signature = (purpose: string, body: string) =>
    createHmac("sha256", secret).update(`${purpose}.${body}`).digest().subarray(0, 18).toString("base64url");

  function sign(purpose: string, subject: string, lifetimeSeconds = LINK_LIFETIME_SECONDS, holder?: string): string {
    const expires = Math.min(Math.floor(Date.now() / 1000) + lifetimeSeconds, lastExpiry);
    const head = `${expires.toString(36)}.${Date.now().toString(36)}${holder ? `/${holder}` : ""}`;
    const body = Buffer.from(`${head}:${subject}`).toString("base64url");
    return `${body}.${signature(purpose, body)}`;
  }

  function open(purpose: string, token: string): OpenedLink {
    const body = token.split(".", 1)[0] ?? "";
    const [given, expected] = [Buffer.from(token), Buffer.from(`${body}.${signature(purpose, body)}`)];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new FermiacError("forbidden", "This link is not valid.", "Copy the whole link, unchanged.");
    }
    const text: string = Buffer.from(body, "base64url").toString();
    const colon = text.indexOf(":");
    const [times = "", holder] = text.slice(0, colon).split("/");
    const [expires = 0, madeAt = 0] = times.split(".").map((time) => Number.parseInt(time, 36));
    if (expires < Date.now() / 1000) {
      throw new FermiacError(
        "link_expired",
        "This link has expired.",
        "Ask for a fresh one; get_run renews a run's links, and search a report's.",
      );
    }
    return { subject: text.slice(colon + 1), expires, madeAt, holder };
  }

  return {
    sign,
    open,
    /** The subject that was signed. */
    verify: (purpose: string, token: string): string => open(purpose, token).subject,
    /** The path of a link to one R2 object. Name its `holder` if the object may be another user's, or the operator's. */
    file: (key: string, holder?: string): string =>
      `/files/${sign("file", key, LINK_LIFETIME_SECONDS, holder)}/${lastSegment(key)}`,
    /** The path of a link to a zip. `contents` is a prefix that ends in a slash, then any other keys, one on each line. */
    archive: (contents: string): string =>
      `/archives/${sign("archive", contents)}/${encodeURIComponent(archiveName(contents))}.zip`,
    /** The path of a run's report page. */
    report: (user: string, runId: string): string => `/reports/${sign("report", `${user}/${runId}`)}`,
    /** The path of the page of a write-up that write_report kept. */
    writeUp: (user: string, reportId: string): string => `/write-ups/${sign("write-up", `${user}/${reportId}`)}`,
    /** The path of the page of a user's evaluations on a dataset. */
    history: (user: string, dataset: string): string => `/histories/${sign("history", `${user}/${dataset}`)}`,
  };
}

export const createLinks = (secret: string) => ({
  ...createSigner(secret, Infinity),
  /** For a page that a link opened: makes links that end with that one, at `expires`. */
  until: (expires: number) => createSigner(secret, expires),
});
