// Where OAuth is served. No URL is configured: each origin that leads to the Worker is an issuer of its own.

export const OAUTH_PATHS = {
  serverMetadata: "/.well-known/oauth-authorization-server",
  resourceMetadata: "/.well-known/oauth-protected-resource",
  authorize: "/authorize",
  /** Also revokes. */
  token: "/oauth/token",
  register: "/oauth/register",
} as const;

/** A client names the URL that it was given as its resource. A token for any of these opens all of a user's routes. */
export const RESOURCE_PATHS = ["/mcp", "/mcp/sse", "/sse", ""];

export function resourceMetadataUrl(origin: string, path: string): string {
  return origin + OAUTH_PATHS.resourceMetadata + (RESOURCE_PATHS.includes(path) ? path : "");
}
