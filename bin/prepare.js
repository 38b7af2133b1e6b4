// npm runs this before it packs the package: it builds the typed client that the package exports.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensurePackages } from "../cli/bootstrap/npm-packages.js";
import { packageRoot } from "../cli/bootstrap/paths.js";

const tsc = join(packageRoot, "node_modules/typescript/bin/tsc");
if (!existsSync(tsc)) await ensurePackages(process.execPath);
const project = join(packageRoot, "cli/client/tsconfig.build.json");
execFileSync(process.execPath, [tsc, "--project", project], { stdio: ["ignore", 2, 2] });
