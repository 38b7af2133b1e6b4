import { createConnectorWalk } from "./connector.ts";

/** Prints the check's line, and returns whether it passed. Only a `FAIL` sets the exit code. */
export async function report(name: string, check: () => string | Promise<string>, failure = "FAIL"): Promise<boolean> {
  const line = (mark: string, text: string) =>
    console.log(`${mark.padEnd(6)}${name.padEnd(14)}${text.replaceAll("\n", `\n${" ".repeat(20)}`)}`);
  try {
    line("ok", await check());
    return true;
  } catch (error) {
    const { message, hint } = error as Error & { hint?: string };
    line(failure, hint ? `${message}\n${hint}` : message);
    if (failure === "FAIL") process.exitCode = 1;
    return false;
  }
}

const warn = (name: string, text: string) => report(name, () => Promise.reject(new Error(text)), "warn");

/** Takes a connector's steps in order, and stops at the first that fails. */
export async function reportConnector(url: string, key: string | undefined): Promise<void> {
  const { origin, protocol, hostname } = new URL(url);
  const walk = createConnectorWalk(origin);
  if (!(await report("firewall", walk.firewall))) return;
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  const hasOAuth = protocol === "https:" || isLoopback;
  if (hasOAuth) {
    if (!(await report("discovery", walk.discovery))) return;
    if (!(await report("registration", walk.registration))) return;
    if (!(await report("sign-in page", walk.signInPage))) return;
    // Claude cannot reach a loopback address in any case.
    if (!isLoopback) await report("Claude's id", walk.claudeDocument, "warn");
  } else await warn("sign-in", "ChatGPT and Claude need HTTPS. Only keys work at this URL.");
  if (!key) return void (await warn("sign-in", "Not tried. Give a user's key with --token."));
  if (hasOAuth && !(await report("sign-in", () => walk.signIn(key)))) return;
  await report("tool call", () => walk.toolCall(key));
}
