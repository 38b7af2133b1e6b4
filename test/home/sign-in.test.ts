// How a sign-in to the pages begins and ends, on a Worker with no node and a clock that can be moved.
import { afterAll, beforeAll, expect, test } from "vitest";
import { SECRETS, startLoneWorker } from "../access/lone-worker.ts";
import { createApp } from "../access/oauth-app.ts";
import { postForm, signIn } from "./session.ts";

let worker = null;
beforeAll(async () => {
  worker = await startLoneWorker();
});
afterAll(() => worker?.stop());

const statusFor = async (browser) => (await browser.get("/home/runs")).status;

test("with no node and nothing stored, every list opens, and the first page says how to connect", async () => {
  const browser = await signIn(worker.url, SECRETS.OWNER_KEY);
  const { text } = await browser.get("/");
  expect(text).toContain(`${worker.url}/mcp`);
  const lists = Array.from(text.match(/<nav.*?<\/nav>/s)[0].matchAll(/href="(\/home[^"]+)"/g), ([, path]) => path);
  expect(lists.length).toBeGreaterThanOrEqual(5);
  for (const path of lists) expect((await browser.get(path)).text, path).toContain('class="empty"');
});

test("behind TLS the cookie is secure and for this host alone", async () => {
  const via = { host: "lab.example", "x-forwarded-proto": "https" };
  const browser = await signIn(worker.url, SECRETS.OWNER_KEY, via);
  expect(browser.setCookie).toMatch(/^__Host-.*; Secure/);
  expect((await browser.post("/sign-out", {}, { origin: "https://lab.example" })).status).toBe(303);
});

test("a sign-in ends on signing out, after twelve hours, and with its key", async () => {
  const [left, lapsed] = await Promise.all([1, 2].map(() => signIn(worker.url, SECRETS.OWNER_KEY)));
  await left.post("/sign-out");
  await worker.advance(12 * 3600 - 60);
  expect([await statusFor(left), await statusFor(lapsed)]).toEqual([401, 200]);
  await worker.advance(62);
  expect(await statusFor(lapsed)).toBe(401);

  const rotated = await signIn(worker.url, SECRETS.OWNER_KEY);
  await worker.redeploy({ OWNER_KEY: "another-owner-key-of-this-test" });
  expect(await statusFor(rotated)).toBe(401);
});

test("wrong keys count against one limit, here and on the consent page", async () => {
  const { key } = await worker.createKey("ada");
  const tryKey = async (guess) => (await postForm(`${worker.url}/sign-in`, { key: guess })).status;
  const guesses = [SECRETS.NODE_KEY, ...Array.from({ length: 9 }, (_, index) => `wrong-${index}`)];
  expect(new Set(await Promise.all(guesses.map(tryKey)))).toEqual(new Set([401]));
  const consent = await (await createApp(worker.url)).openPage();
  expect(consent.text).toContain(`${worker.url}/home/apps`);
  expect([await tryKey(key), (await consent.submit({ key })).status]).toEqual([429, 429]);
  await worker.advance(61);
  expect(await tryKey(key)).toBe(303);
});
