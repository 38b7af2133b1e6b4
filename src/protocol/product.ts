export const PRODUCT = { name: "fermiac", version: "0.2.0" } as const;

/** Cloudflare's Browser Integrity Check challenges a request with no User-Agent, and `node:http` sends none. */
export const USER_AGENT = `${PRODUCT.name}/${PRODUCT.version}`;
