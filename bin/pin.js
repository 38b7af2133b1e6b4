import { launch } from "../cli/bootstrap/launch.js";

await launch("scripts/pin.ts");
