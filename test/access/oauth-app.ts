// An OAuth client and its user's browser, one HTTP request at a time.
import { hash, randomBytes } from "node:crypto";
import { request } from "node:http";
import { text } from "node:stream/consumers";

export const CALLBACK = "https://app.example/callback";

/** Unlike `fetch`, this sends the Host header that it is given. It follows no redirect. */
export function send(url, { method = "GET", headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    request(url, { method, headers, agent: false }, async (response) => {
      const content = await text(response);
      resolve({
        status: response.statusCode,
        headers: response.headers,
        text: content,
        json: () => JSON.parse(content),
      });
    })
      .on("error", reject)
      .end(body);
  });
}

const defined = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));

/** `via` holds the headers that a tunnel would add. With a `clientId` the app does not register. */
export async function createApp(url, { metadata = {}, clientId, via = {} } = {}) {
  const post = (path, fields, headers = {}) =>
    send(url + path, {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded", ...via, ...headers },
      body: defined(fields).toString(),
    });
  const description = { client_name: "Test app", redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" };
  const registration = clientId
    ? { client_id: clientId }
    : (
        await send(`${url}/oauth/register`, {
          method: "POST",
          headers: { "content-type": "application/json", ...via },
          body: JSON.stringify({ ...description, ...metadata }),
        })
      ).json();
  const { client_id } = registration;
  const verifier = randomBytes(32).toString("base64url");

  const pathFor = (changes = {}) =>
    `/authorize?${defined({
      response_type: "code",
      client_id,
      redirect_uri: CALLBACK,
      state: "the state",
      code_challenge: hash("sha256", verifier, "base64url"),
      code_challenge_method: "S256",
      ...changes,
    })}`;

  async function openPage(changes) {
    const page = await send(url + pathFor(changes), { headers: via });
    const cookie = page.headers["set-cookie"]?.[0].split(";")[0];
    const form_token = page.text.match(/name="form_token" value="([^"]+)"/)?.[1];
    const submit = (fields, headers = {}, path = pathFor(changes)) =>
      post(path, { form_token, decision: "allow", ...fields }, { cookie, ...headers });
    return { ...page, cookie, submit };
  }

  async function codeFor(key, changes) {
    const { headers } = await (await openPage(changes)).submit({ key });
    return new URL(headers.location).searchParams.get("code");
  }

  const token = async (fields) => (await post("/oauth/token", { client_id, ...fields })).json();
  const redeem = (code, changes) =>
    token({ grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri: CALLBACK, ...changes });

  return {
    registration,
    pathFor,
    openPage,
    codeFor,
    redeem,
    signIn: async (key, changes) => redeem(await codeFor(key, changes)),
    refresh: (refresh_token, changes) => token({ grant_type: "refresh_token", refresh_token, ...changes }),
    revoke: (secret) => post("/oauth/token", { client_id, token: secret }),
  };
}
