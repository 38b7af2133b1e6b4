// npm runs this before it packs the package: it builds the typed client that the package exports.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensurePackages } from "../cli/bootstrap/packages.js";
import { packageRoot } from "../cli/bootstrap/places.js";
import { runStep } from "../cli/bootstrap/step.js";

const tsc = join(packageRoot, "node_modules/typescript/bin/tsc");
if (!existsSync(tsc)) await ensurePackages(process.execPath);
await runStep(process.execPath, [tsc, "--project", join(packageRoot, "cli/client/tsconfig.build.json")]);
