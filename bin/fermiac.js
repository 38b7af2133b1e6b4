#!/usr/bin/env node
import { launch } from "../cli/bootstrap/launch.js";

await launch("cli/main.ts");
