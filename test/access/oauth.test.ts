import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectAs } from "../support/product.ts";
import { SECRETS, startLoneWorker } from "./lone-worker.ts";
import { CALLBACK, createApp, send } from "./oauth-app.ts";

const DOCUMENT_URL = "https://publisher.example/client.json";
const TUNNEL = { host: "lab.tunnel.example", "x-forwarded-proto": "https" };
const DAY = 24 * 3600;
const { OWNER_KEY } = SECRETS;

let worker = null;
let app = null;

beforeAll(async () => {
  const document = { client_id: DOCUMENT_URL, client_name: "Published app", redirect_uris: [CALLBACK] };
  worker = await startLoneWorker({
    documents: { [DOCUMENT_URL]: document, "https://impostor.example/client.json": document },
  });
  app = await createApp(worker.url);
});
afterAll(() => worker?.stop());

const callWith = (secret, headers = {}, path = "/v1/tools/list_jobs") =>
  send(worker.url + path, { method: "POST", headers: { authorization: `Bearer ${secret}`, ...headers } });
const statusWith = async (...args) => (await callWith(...args)).status;

describe("discovery", () => {
  const ways = [
    ["an address", (port) => [{}, `http://127.0.0.1:${port}`]],
    ["localhost", (port) => [{ host: `localhost:${port}` }, `http://localhost:${port}`]],
    ["a tunnel", () => [TUNNEL, "https://lab.tunnel.example"]],
  ];
  test.each(ways)("leads from a 401 to a working token through %s", async (_, way) => {
    const [via, origin] = way(new URL(worker.url).port);
    const get = (publicUrl) => send(publicUrl.replace(origin, worker.url), { headers: via });
    for (const path of ["/mcp", "/mcp/sse", "/sse"]) {
      const refused = await get(origin + path);
      expect(refused.status).toBe(401);
      const resource = (await get(refused.headers["www-authenticate"].match(/resource_metadata="(.+?)"/)[1])).json();
      expect(resource).toMatchObject({ resource: origin + path, authorization_servers: [origin] });
      const { access_token } = await (await createApp(worker.url, { via })).signIn(OWNER_KEY, {
        resource: resource.resource,
      });
      expect(await statusWith(access_token, via)).toBe(200);
    }
    expect((await get(`${origin}/.well-known/oauth-authorization-server`)).json()).toMatchObject({
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/oauth/token`,
      registration_endpoint: `${origin}/oauth/register`,
      code_challenge_methods_supported: ["S256"],
      client_id_metadata_document_supported: true,
    });
  });

  test("is not offered over plain HTTP beyond loopback, where keys still work", async () => {
    const headers = { host: "192.168.1.20:8765" };
    expect((await send(`${worker.url}/mcp`, { headers })).headers["www-authenticate"]).toBe('Bearer realm="fermiac"');
    expect((await send(worker.url + app.pathFor(), { headers })).json().message).toMatch(/needs HTTPS/);
    expect(await statusWith(OWNER_KEY, headers)).toBe(200);
  });
});

describe("the consent page", () => {
  test("names the client as text, says where it redirects, and cannot be framed", async () => {
    const client_name = '<script>alert(1)</script>\u202e"';
    const page = await (await createApp(worker.url, { metadata: { client_name } })).openPage();
    expect(page.text).toContain("&lt;script&gt;alert(1)&lt;/script&gt;&quot;");
    expect(page.text).not.toContain("<script>");
    expect(page.text).toContain("<strong>app.example</strong>");
    expect(page.text).toContain("name not verified");
    expect(page.headers["content-security-policy"]).toContain("frame-ancestors 'none'");
    expect(page.headers["x-frame-options"]).toBe("DENY");
  });

  test("sets a host-only secure cookie over HTTPS", async () => {
    const page = await (await createApp(worker.url, { via: TUNNEL })).openPage();
    expect(page.headers["set-cookie"][0]).toMatch(/^__Host-.*HttpOnly.*Secure/);
  });

  test("returns the state and the issuer, with a code or with a denial", async () => {
    const answerTo = async (fields) =>
      Object.fromEntries(new URL((await (await app.openPage()).submit(fields)).headers.location).searchParams);
    const common = { state: "the state", iss: worker.url };
    expect(await answerTo({ key: ` ${OWNER_KEY}\n` })).toEqual({ ...common, code: expect.any(String) });
    expect(await answerTo({ decision: "deny" })).toEqual({ ...common, error: "access_denied" });
  });

  test("refuses a form from another page, browser, request or time", async () => {
    const [page, other] = [await app.openPage(), await app.openPage()];
    const key = OWNER_KEY;
    const answers = [
      await page.submit({ key }, { origin: "https://evil.example" }),
      await page.submit({ key }, { cookie: "" }),
      await page.submit({ key }, { cookie: other.cookie }),
      await page.submit({ key, form_token: undefined }),
      await page.submit({ key }, {}, app.pathFor({ state: "another" })),
      await worker.advance(1801).then(() => page.submit({ key })),
    ];
    expect(answers.map(({ status }) => status)).toEqual(Array(6).fill(403));
  });

  test.each([
    ["an unknown client", { client_id: "nobody" }],
    ["another redirect", { redirect_uri: "https://evil.example/callback" }],
    ["no PKCE", { code_challenge: undefined, code_challenge_method: undefined }],
    ["plain PKCE", { code_challenge_method: "plain" }],
    ["the implicit flow", { response_type: "token" }],
    ["another resource", { resource: "https://other.example/mcp" }],
    ["a missing metadata document", { client_id: "https://publisher.example/none.json" }],
    ["another client's metadata document", { client_id: "https://impostor.example/client.json" }],
  ])("shows an error, and does not redirect, for %s", async (_, changes) => {
    const page = await app.openPage(changes);
    expect([page.status, page.headers.location]).toEqual([400, undefined]);
    expect(page.text).toContain("request was refused");
  });

  test("requires PKCE of a client with a secret too", async () => {
    const confidential = await createApp(worker.url, {
      metadata: { token_endpoint_auth_method: "client_secret_post" },
    });
    const page = await confidential.openPage({ code_challenge: undefined, code_challenge_method: undefined });
    expect(page.status).toBe(400);
    const code = await confidential.codeFor(OWNER_KEY);
    expect(await confidential.redeem(code, { client_secret: "wrong" })).toMatchObject({ error: "invalid_client" });
    const { client_secret } = confidential.registration;
    expect(await confidential.redeem(code, { client_secret })).toHaveProperty("access_token");
  });

  test("redirects to loopback on any port and to Cursor, but to no other scheme", async () => {
    const [cursor, other] = ["cursor://anysphere.cursor-mcp/oauth/callback", "other://callback"];
    const native = await createApp(worker.url, { metadata: { redirect_uris: ["http://localhost/cb", cursor, other] } });
    for (const redirect_uri of ["http://localhost:51234/cb", cursor])
      expect((await native.openPage({ redirect_uri })).text).toContain("a program on this computer");
    expect((await native.openPage({ redirect_uri: other })).status).toBe(400);
  });

  test("takes only a user's key", async () => {
    const { access_token } = await app.signIn(OWNER_KEY);
    const page = await app.openPage();
    for (const key of [SECRETS.ADMIN_KEY, SECRETS.NODE_KEY, access_token, ""])
      expect((await page.submit({ key })).status).toBe(401);
  });

  test("stops one address after ten wrong keys, however fast they come, for a minute", async () => {
    const page = await app.openPage();
    const tryKey = async (key, address) => (await page.submit({ key }, { "cf-connecting-ip": address })).status;
    const statuses = await Promise.all(Array.from({ length: 25 }, (_, n) => tryKey(`guess ${n}`, "203.0.113.1")));
    expect(statuses.sort()).toEqual([...Array(10).fill(401), ...Array(15).fill(429)]);
    expect(await tryKey(OWNER_KEY, "203.0.113.1")).toBe(429);
    expect(await tryKey(OWNER_KEY, "203.0.113.2")).toBe(303);
    await worker.advance(61);
    expect(await tryKey(OWNER_KEY, "203.0.113.1")).toBe(303);
  });
});

describe("clients", () => {
  test("a flood of registrations pushes out only those that nobody is signed in to", async () => {
    const unused = await createApp(worker.url);
    await app.signIn(OWNER_KEY);
    for (let count = 0; count < 1000; count++) await createApp(worker.url);
    expect([(await app.openPage()).status, (await unused.openPage()).status]).toEqual([200, 400]);
  });

  test("one with a metadata document signs in without registering, under its domain", async () => {
    const published = await createApp(worker.url, { clientId: DOCUMENT_URL });
    expect((await published.openPage()).text).toMatch(/Published app.*from publisher\.example/);
    expect(await statusWith((await published.signIn(OWNER_KEY)).access_token)).toBe(200);
  });

  test.each([
    [{ redirect_uris: ["javascript:alert(1)"] }, { error: "invalid_client_metadata" }],
    [{ redirect_uris: ["http://app.example/callback"] }, { error: "invalid_client_metadata" }],
    [{ client_name: "x".repeat(20_000) }, { code: "too_large" }],
  ])("a bad registration is refused (%#)", async (metadata, refusal) => {
    expect((await createApp(worker.url, { metadata })).registration).toMatchObject(refusal);
  });
});

describe("tokens", () => {
  test("act as their user over MCP, and as nobody else", async () => {
    const { access_token } = await app.signIn((await worker.createKey("ada")).key);
    expect(await connectAs(worker.url, access_token).call("list_jobs")).toMatchObject({ status: "ok" });
    expect(await statusWith(access_token, {}, "/admin/keys")).toBe(401);
    expect(await statusWith(access_token, {}, "/node/parts")).toBe(401);
  });

  test("a code needs its verifier, its client and its redirect, and lasts ten minutes", async () => {
    const code = await app.codeFor(OWNER_KEY);
    const { client_id } = (await createApp(worker.url)).registration;
    for (const changes of [{ code_verifier: "v".repeat(43) }, { client_id }, { redirect_uri: `${CALLBACK}/2` }])
      expect(await app.redeem(code, changes)).toMatchObject({ error: "invalid_grant" });
    await worker.advance(601);
    expect(await app.redeem(code)).toMatchObject({ error: "invalid_grant" });
  });

  test("a replayed code is refused and ends the token that it gave", async () => {
    const code = await app.codeFor(OWNER_KEY);
    const { access_token } = await app.redeem(code);
    expect(await statusWith(access_token)).toBe(200);
    expect(await app.redeem(code)).toMatchObject({ error: "invalid_grant" });
    expect(await statusWith(access_token)).toBe(401);
  });

  test("a code sent many times at once is redeemed once", async () => {
    const code = await app.codeFor(OWNER_KEY);
    const answers = await Promise.all(Array.from({ length: 20 }, () => app.redeem(code)));
    expect(answers.filter((answer) => answer.access_token)).toHaveLength(1);
  });

  test("an altered token, a refresh token and a code open nothing", async () => {
    const { access_token, refresh_token } = await app.signIn(OWNER_KEY);
    const altered = access_token.slice(0, -1) + (access_token.endsWith("A") ? "B" : "A");
    for (const secret of [altered, refresh_token, await app.codeFor(OWNER_KEY)])
      expect((await callWith(secret)).headers["www-authenticate"]).toContain('error="invalid_token"');
  });

  test("work only at the origin that issued them", async () => {
    const { access_token, refresh_token } = await app.signIn(OWNER_KEY);
    expect(await statusWith(access_token)).toBe(200);
    expect((await callWith(access_token, TUNNEL)).json().message).toContain(`issued for ${worker.url}`);
    const elsewhere = await createApp(worker.url, { clientId: app.registration.client_id, via: TUNNEL });
    expect(await elsewhere.refresh(refresh_token)).toHaveProperty("error");
  });

  test("expire after an hour; refresh tokens rotate, and last while they are used", async () => {
    const first = await app.signIn(OWNER_KEY);
    expect(await statusWith(first.access_token)).toBe(200);
    await worker.advance(3601);
    expect(await statusWith(first.access_token)).toBe(401);
    await worker.advance(80 * DAY);
    const second = await app.refresh(first.refresh_token);
    await worker.advance(80 * DAY);
    const third = await app.refresh(second.refresh_token);
    expect(await statusWith(third.access_token)).toBe(200);
    expect(await app.refresh(first.refresh_token)).toMatchObject({ error: "invalid_grant" });
    await worker.advance(91 * DAY);
    expect(await app.refresh(third.refresh_token)).toMatchObject({ error: "invalid_grant" });
  });

  test("a client can end its own sign-in, and leaves the user's others alone", async () => {
    const [ended, kept] = [await app.signIn(OWNER_KEY), await app.signIn(OWNER_KEY)];
    expect(await statusWith(ended.access_token)).toBe(200);
    await app.revoke(ended.refresh_token);
    expect([await statusWith(ended.access_token), await statusWith(kept.access_token)]).toEqual([401, 200]);
  });

  test("revoking a key ends its tokens and codes, and not those of the user's other key", async () => {
    const [revoked, kept] = [await worker.createKey("bo"), await worker.createKey("bo")];
    const [tokens, keptTokens] = [await app.signIn(revoked.key), await app.signIn(kept.key)];
    const code = await app.codeFor(revoked.key);
    expect(await statusWith(tokens.access_token)).toBe(200);
    await worker.revokeKey(revoked.id);
    expect([await statusWith(revoked.key), await statusWith(tokens.access_token)]).toEqual([401, 401]);
    expect(await app.refresh(tokens.refresh_token)).toMatchObject({ error: "invalid_grant" });
    expect(await app.redeem(code)).toMatchObject({ error: "invalid_grant" });
    expect(await statusWith(keptTokens.access_token)).toBe(200);
  });

  test("outlive a redeploy, unless it replaces the key that signed in", async () => {
    const [owners, anothers] = [await app.signIn(OWNER_KEY), await app.signIn((await worker.createKey("cy")).key)];
    await worker.redeploy({ OWNER_KEY: "hunter2" });
    expect([await statusWith(owners.access_token), await statusWith(anothers.access_token)]).toEqual([401, 200]);
    expect(await app.refresh(owners.refresh_token)).toMatchObject({ error: "invalid_grant" });
  });
});

test("guesses at a short owner's key are limited on every route, and hold up no other key", async () => {
  await worker.redeploy({ OWNER_KEY: "hunter2" });
  const { key } = await worker.createKey("di");
  for (let guess = 0; guess < 60; guess++) expect(await statusWith(`guess${guess}`)).toBe(401);
  expect([await statusWith("guess"), await statusWith("hunter2"), await statusWith(key)]).toEqual([429, 429, 200]);
  await worker.advance(61);
  expect(await statusWith("hunter2")).toBe(200);
});
