const KB = 1024;
const MB = 1024 * KB;
const GB = 1024 * MB;

export const LIMITS = {
  codeBytes: MB,
  argumentBytes: 4 * MB,
  jsonDepth: 64,
  /** In decimal, so that it holds whichever way a client counts 16 KB. */
  resultBytes: 16_000,
  requestUploadBytes: 100 * MB,
  resumableUploadBytes: 5 * GB,
  chains: 16,
  iterations: 100_000,
  runtimeSeconds: 24 * 3600,
  workspacesPerUser: 8,
  handlesPerUser: 10_000,
  queuedJobsPerUser: 100,
  processes: 512,
  diskBytes: 20 * GB,
} as const;

/** The names of users, workspaces and uploads. */
export const NAME_RULE = { pattern: /^[A-Za-z0-9_-]{1,64}$/, advice: "1 to 64 letters, digits, _ or -" };

/** How long a call waits before it answers with a job id. */
export const CALL_WAIT_MS = 45_000;

/** A timer given more than this fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

const encoder = new TextEncoder();
export const byteLength = (text: string): number => encoder.encode(text).length;
export const jsonBytes = (value: unknown): number => byteLength(JSON.stringify(value) ?? "");

export function formatBytes(bytes: number): string {
  const [size, unit] = bytes >= GB ? [GB, "GB"] : bytes >= MB ? [MB, "MB"] : [KB, "KB"];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}

/** The first `most` characters, and `mark` if there were more. */
export const cutText = (text: string, most: number, mark = "…"): string =>
  text.length > most ? text.slice(0, most).toWellFormed() + mark : text;
