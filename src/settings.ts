/** The Worker's secrets, variables and bucket. */
export interface Settings {
  BUCKET: R2Bucket;
  /** Manages keys and limits, and opens no user's data. */
  ADMIN_KEY: string;
  LINK_SECRET: string;
  /** The key of the user `owner`. */
  OWNER_KEY?: string;
  /** The key of the node that `fermiac start` runs beside the Worker. */
  NODE_KEY?: string;
  /** The port of a local Worker's second socket for uploads, or "0" for no uploads at all. */
  UPLOAD_PORT?: string;
  /** Set when a local Worker listens beyond loopback, where any name may lead to it. */
  ANY_HOST?: string;
  /** How long a call waits before it answers with a job id, if not the usual 45 s. */
  CALL_WAIT_SECONDS?: string;
  /** The launcher of a local Worker, which answers whether its disk is full. */
  DISK?: Fetcher;
}

export function uploadOrigin({ UPLOAD_PORT }: Settings, origin: string): string | null {
  if (UPLOAD_PORT === "0") return null;
  // An origin with no port is a tunnel, which reaches only the main socket.
  return UPLOAD_PORT ? origin.replace(/(?<=^http:.*):\d+$/, `:${UPLOAD_PORT}`) : origin;
}
