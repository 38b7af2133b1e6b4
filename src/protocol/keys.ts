export type KeyListing = { id: string; user: string; kind: "user" | "node"; created_at: string };
