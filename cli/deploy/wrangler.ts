// What a deploy asks of wrangler.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { portableConfiguration, WRANGLER_ENV, wranglerProgram } from "../local/worker-build.ts";

export interface Target {
  /** Of both the Worker and its bucket. */
  name: string;
  domain?: string;
}

const BUCKET_IS_YOURS = "[code: 10004]";
const NO_SUCH_WORKER = /Worker ".+" not found/;
const NOT_LOGGED_IN = /set a CLOUDFLARE_API_TOKEN|wrangler login/;

async function configurationFor({ name, domain }: Target) {
  const base = await portableConfiguration();
  return {
    ...base,
    name,
    r2_buckets: base.r2_buckets?.map((bucket: object) => ({ ...bucket, bucket_name: name })),
    routes: domain ? [{ pattern: domain, custom_domain: true }] : undefined,
    // Nodes and connectors that know this address go on working when a domain is added.
    workers_dev: true,
    preview_urls: false,
    // An invocation log would hold every signed link that is opened.
    observability: { enabled: true, logs: { invocation_logs: false } },
  };
}

export async function createWrangler(folder: string, target: Target, signal: AbortSignal) {
  const [reportPath, secretsPath] = [join(folder, "report.jsonl"), join(folder, "secrets.json")];
  writeFileSync(join(folder, "wrangler.json"), JSON.stringify(await configurationFor(target)));
  const env = {
    ...process.env,
    ...WRANGLER_ENV,
    WRANGLER_CACHE_DIR: join(folder, "cache"),
    WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
    WRANGLER_OUTPUT_FILE_PATH: reportPath,
  };

  /** A command that is `shown` has the terminal, and may ask questions. */
  async function run(args: string[], mode: "shown" | "captured"): Promise<string> {
    const child = spawn(process.execPath, [wranglerProgram(), ...args], {
      cwd: folder,
      env,
      signal,
      stdio: mode === "shown" ? "inherit" : ["ignore", "pipe", "pipe"],
    });
    const [[code], stdout = [], stderr = []] = await Promise.all([
      once(child, "close"),
      child.stdout?.setEncoding("utf8").toArray(),
      child.stderr?.setEncoding("utf8").toArray(),
    ]);
    if (code === 0) return stdout.join("");
    throw new Error(`\`wrangler ${args[0]}\` failed.\n${stripVTControlCharacters(stderr.join(""))}`.trim());
  }

  async function secretNames(mayLogIn = Boolean(process.stdin.isTTY)): Promise<string[]> {
    try {
      const listing = await run(["secret", "list", "--format", "json"], "captured");
      // Notices, such as that of a proxy, come before the list.
      const secrets: { name: string }[] = JSON.parse(listing.slice(listing.search(/^\[/m)));
      return secrets.map(({ name }) => name);
    } catch (error) {
      if (NO_SUCH_WORKER.test(String(error))) return [];
      if (!NOT_LOGGED_IN.test(String(error))) throw error;
      if (!mayLogIn) throw new Error("Set CLOUDFLARE_API_TOKEN, or run this in a terminal to log in to Cloudflare.");
      await run(["login"], "shown");
      return secretNames(false);
    }
  }

  return {
    secretNames,

    async ensureBucket(): Promise<void> {
      await run(["r2", "bucket", "create", target.name], "captured").catch((error: Error) => {
        if (!error.message.includes(BUCKET_IS_YOURS)) throw error;
      });
    },

    dryRun: () => run(["deploy", "--dry-run"], "shown"),

    /** Code and secrets go up as one version, so no Worker ever runs without its keys. Returns its origins. */
    async deploy(secrets: Record<string, string | undefined>): Promise<string[]> {
      writeFileSync(secretsPath, JSON.stringify(secrets), { mode: 0o600 });
      // By default a Durable Object keeps its old code for up to five minutes, beside the new Worker.
      const atOnce = ["--durable-objects-code-update-mode", "immediate"];
      await run(["deploy", "--secrets-file", secretsPath, ...atOnce], "shown");
      const reports = readFileSync(reportPath, "utf8").trim().split("\n");
      const targets: string[] | undefined = reports
        .map((line) => JSON.parse(line))
        .findLast(({ type }) => type === "deploy")?.targets;
      if (!targets) throw new Error("Wrangler stopped before it deployed.");
      const ownUrls = targets.filter((url) => url.endsWith(".workers.dev"));
      return target.domain ? [`https://${target.domain}`, ...ownUrls] : ownUrls;
    },
  };
}
