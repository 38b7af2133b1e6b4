import { existsSync } from "node:fs";
import { chromium } from "playwright-core";
import { PATIENCE_MS } from "./product.ts";

const CHROMIUM = "/usr/bin/chromium";

/** CI must not skip the tests that need it. */
export const hasChromium = existsSync(CHROMIUM) || Boolean(process.env.CI);

/** A browser whose pages wait as long as `eventually` does. */
export async function launchChromium() {
  // Emulating a GPU takes more CPU than the pages do.
  const args = ["--disable-gpu", "--disable-software-rasterizer"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  return browser.on("context", (context) => context.setDefaultTimeout(PATIENCE_MS));
}
