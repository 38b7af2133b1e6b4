import { launch } from "../cli/bootstrap/launch.js";

await launch("scripts/develop.ts");
