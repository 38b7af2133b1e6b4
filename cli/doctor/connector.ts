// The requests that ChatGPT or Claude makes, from its first to a tool call. Each step returns what it found, or throws.
import { hash, randomBytes } from "node:crypto";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { PRODUCT, USER_AGENT } from "../../src/protocol/product.ts";

const ANSWER_MS = 15_000;
/** Never opened: the code is read from the redirect. */
const CALLBACK = "http://localhost/fermiac-doctor";
const CLAUDE = {
  client_id: "https://claude.ai/oauth/mcp-oauth-client-metadata",
  redirect_uri: "https://claude.ai/api/mcp/auth_callback",
};
/** Claude signs in under the first name and calls tools under the second, so a zone can block it half way. */
const USER_AGENTS = ["python-httpx/0.28.1", "Claude-User", "ChatGPT-User", "openai-mcp/1.0.0", USER_AGENT];
const FIREWALL_FIX =
  "In the Cloudflare zone, turn off Block AI bots and Bot Fight Mode, and allow these agents in AI Crawl Control and " +
  "the WAF. Or use the workers.dev URL.";
const PROXY_FIX = "A proxy must pass the Host header on, and send `X-Forwarded-Proto: https` if it ends TLS.";

interface ServerMetadata {
  issuer: string;
  authorization_endpoint: string;
  token_endpoint: string;
  registration_endpoint: string;
}

type Fields = Record<string, string>;

const read = async <Body>(response: Response | Promise<Response>) => (await response).json() as Promise<Body>;

/** Fetches, and throws unless the answer has the `expected` status. */
async function request(expected: number, url: string, init: RequestInit = {}): Promise<Response> {
  const headers = { "user-agent": USER_AGENT, ...init.headers };
  const what = `${init.method ?? "GET"} ${url.split("?")[0]}`;
  const signal = AbortSignal.timeout(ANSWER_MS);
  const response = await fetch(url, { ...init, headers, signal, redirect: "manual" }).catch((error) => {
    throw new Error(`${what} got no answer: ${(error.cause ?? error).message}`);
  });
  if (response.status === expected) return response;
  const { message, hint = "", error_description } = await read<Fields>(response).catch((): Fields => ({}));
  const location = response.headers.get("location")?.split("?")[0];
  const otherCause = location
    ? `It leads to ${location}. No login page or redirect may stand in front of Fermiac.`
    : response.status === 403 && `A firewall turned away ${headers["user-agent"]}. ${FIREWALL_FIX}`;
  const cause = message ? `${message} ${hint}` : error_description || otherCause || "";
  throw new Error(`${what} answered ${response.status}, not ${expected}.\n${cause}`.trim());
}

const post = (expected: number, url: string, fields: Fields, headers = {}) =>
  request(expected, url, { method: "POST", headers, body: new URLSearchParams(fields) });

/** The steps are called in order, since each uses what an earlier one learnt. */
export function createConnectorWalk(origin: string) {
  const resource = `${origin}/mcp`;
  const verifier = randomBytes(32).toString("base64url");
  let [metadataUrl, client_id] = ["", ""];
  let server: ServerMetadata;
  let form: { cookie: string; form_token: string };
  let tokens: { access_token: string; refresh_token: string } | undefined;

  const pingWithoutKey = (userAgent: string) =>
    request(401, resource, {
      method: "POST",
      headers: { "user-agent": userAgent, "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
    });

  const signInUrl = (client = { client_id, redirect_uri: CALLBACK }) =>
    `${server.authorization_endpoint}?${new URLSearchParams({
      ...client,
      resource,
      response_type: "code",
      code_challenge: hash("sha256", verifier, "base64url"),
      code_challenge_method: "S256",
    })}`;

  async function getTokens(grant: Fields): Promise<void> {
    tokens = await read(post(200, server.token_endpoint, { client_id, resource, ...grant }));
  }

  return {
    async firewall() {
      for (const userAgent of USER_AGENTS) await pingWithoutKey(userAgent);
      return "lets Claude, ChatGPT and nodes through, as far as their names go";
    },

    async discovery() {
      const challenge = (await pingWithoutKey(USER_AGENT)).headers.get("www-authenticate");
      metadataUrl = challenge?.match(/resource_metadata="([^"]+)"/)?.[1] ?? "";
      if (!metadataUrl.startsWith(`${origin}/`)) {
        throw new Error(`${resource} sends clients to ${metadataUrl || "no address"} to sign in.\n${PROXY_FIX}`);
      }
      const described = await read<Fields>(request(200, metadataUrl));
      server = await read(request(200, `${origin}/.well-known/oauth-authorization-server`));
      if (described.resource === resource && server.issuer === origin) return `OAuth at ${origin}`;
      throw new Error(`The server takes itself for ${server.issuer}.\n${PROXY_FIX}`);
    },

    async registration() {
      const client = { client_name: "fermiac doctor", redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" };
      const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(client) };
      ({ client_id } = await read<{ client_id: string }>(request(201, server.registration_endpoint, init)));
      return "a client can register";
    },

    async signInPage() {
      const page = await request(200, signInUrl());
      const cookies = page.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
      const form_token = (await page.text()).match(/name="form_token" value="([^"]+)"/)?.[1];
      if (!form_token) throw new Error(`${server.authorization_endpoint} is not Fermiac's page.\n${FIREWALL_FIX}`);
      form = { cookie: cookies.join("; "), form_token };
      return "opens";
    },

    /** Opening the page makes the Worker fetch the document. */
    async claudeDocument() {
      await request(200, signInUrl(CLAUDE)).catch(() => {
        throw new Error(
          "The Worker cannot fetch Claude's metadata document from claude.ai.\n" +
            "When you add the connector in Claude, choose automatic client registration.",
        );
      });
      return "the Worker can fetch it";
    },

    async signIn(key: string) {
      const fields = { form_token: form.form_token, key, decision: "allow" };
      const { headers } = await post(303, signInUrl(), fields, { cookie: form.cookie }).catch((error: Error) => {
        throw new Error(`${error.message}\nCheck that --token is a user's key, and that cookies are passed on.`);
      });
      const code = new URL(headers.get("location") ?? "").searchParams.get("code") ?? "";
      await getTokens({ grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri: CALLBACK });
      await getTokens({ grant_type: "refresh_token", refresh_token: tokens?.refresh_token ?? "" });
      return "the key gets a token, and the token is renewed";
    },

    /** With the token if there was a sign-in, and otherwise with the key itself. */
    async toolCall(key: string) {
      const headers = { authorization: `Bearer ${tokens?.access_token ?? key}`, "user-agent": "Claude-User" };
      const client = new Client(PRODUCT);
      try {
        await client.connect(new StreamableHTTPClientTransport(new URL(resource), { requestInit: { headers } }));
        const { tools } = await client.listTools();
        const { isError, structuredContent } = await client.callTool({ name: "get_capabilities" });
        const { version, message } = structuredContent as Fields;
        if (isError) throw new Error(message);
        return `Fermiac ${version} lists ${tools.length} tools, and answers one`;
      } finally {
        await client.close();
        if (tokens) await post(200, server.token_endpoint, { client_id, token: tokens.refresh_token });
      }
    },
  };
}
