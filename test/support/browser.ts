import { existsSync } from "node:fs";
import { chromium } from "playwright-core";
import { PATIENCE_MS } from "./product.ts";

/** The headless shell opens a page with a fifth of the whole browser's CPU. */
const CHROMIUM = ["/usr/bin/chromium-headless-shell", "/usr/bin/chromium"].find(existsSync);

/** CI must not skip the tests that need it. */
export const hasChromium = Boolean(CHROMIUM || process.env.CI);

/** A browser whose pages wait as long as `eventually` does. */
export async function launchChromium() {
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  return browser.on("context", (context) => context.setDefaultTimeout(PATIENCE_MS));
}
