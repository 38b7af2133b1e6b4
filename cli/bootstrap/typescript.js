import { readFileSync } from "node:fs";
import { enableCompileCache, registerHooks } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cacheFolder, packageRoot } from "./paths.js";

enableCompileCache(join(cacheFolder, "javascript"));

// Node.js runs TypeScript itself, except under node_modules, which is where an installed Fermiac lives.
if (packageRoot.includes("node_modules")) {
  const { stripTypeScriptTypes } = await import("node:module");
  const own = pathToFileURL(packageRoot).href;
  registerHooks({
    load: (url, context, next) =>
      url.startsWith(own) && url.endsWith(".ts")
        ? { format: "module", shortCircuit: true, source: stripTypeScriptTypes(readFileSync(new URL(url), "utf8")) }
        : next(url, context),
  });
}
