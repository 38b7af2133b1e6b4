export const PRODUCT = { name: "fermiac", version: "0.1.0" } as const;
