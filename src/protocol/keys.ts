export type KeyListing = { id: string; user: string; kind: "user" | "node"; created_at: string };

/** An app that a user has let in through OAuth. */
export interface ConnectedApp {
  id: string;
  /** The app's own choice of name. */
  name: string;
  /** Where the sign-in sent its access. */
  host: string;
  connected_at: string;
  last_used_at: string | null;
}
