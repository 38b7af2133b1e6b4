// A browser that has signed in to the pages, one HTTP request at a time.
import { send } from "../access/oauth-app.ts";

export const postForm = (url, fields, headers = {}) =>
  send(url, {
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
    body: String(new URLSearchParams(fields)),
  });

export async function signIn(url, key, via = {}) {
  const [setCookie] = (await postForm(`${url}/sign-in`, { key }, via)).headers["set-cookie"];
  const [cookie] = setCookie.split(";");
  const get = (path, headers) => send(url + path, { headers: { cookie, ...via, ...headers } });
  const [, formToken] = (await get("/")).text.match(/name="form_token" value="(\w+)"/);
  const post = (path, fields, headers) =>
    postForm(url + path, { form_token: formToken, ...fields }, { cookie, ...via, ...headers });
  return { setCookie, cookie, formToken, get, post };
}
