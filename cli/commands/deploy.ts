import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type DeploymentRecord, loadRecord, planSecrets, recordPath, SECRETS, saveRecord } from "../deploy/record.ts";
import { createWrangler, type Target } from "../deploy/wrangler.ts";
import { stateDirOption } from "../options.ts";
import { stopSignal } from "../signals.ts";

interface DeployOptions extends Target {
  stateDir: string;
  rotate?: (keyof typeof SECRETS)[];
  dryRun?: boolean;
}

const matching = (pattern: RegExp, advice: string) => (text: string) => {
  if (pattern.test(text)) return text;
  throw new InvalidArgumentError(advice);
};

function nextSteps(url: string, secrets: DeploymentRecord["secrets"]): string {
  return `
  Connector URL  ${url}/mcp
  Home page      ${url}/
  Owner's key    ${secrets.OWNER_KEY ?? "OWNER_KEY"}

On the machine that will compute:
  fermiac node --url ${url} --token ${secrets.NODE_KEY ?? "NODE_KEY"}

To check that ChatGPT and Claude can connect, which a zone that blocks AI bots prevents:
  fermiac doctor --url ${url}

For each further user:
  fermiac key create USER --url ${url}
`;
}

async function deploy({ name, domain, stateDir, rotate = [], dryRun }: DeployOptions): Promise<void> {
  const known = loadRecord(stateDir, name);
  const target = { name, domain: domain ?? known.domain };
  using folder = mkdtempDisposableSync(join(tmpdir(), "fermiac-deploy-"));
  const wrangler = await createWrangler(folder.path, target, stopSignal());
  if (dryRun) {
    await wrangler.dryRun();
    console.log(`\nNothing was sent. A deploy creates the bucket ${name} and any missing secrets, and prints:`);
    console.log(nextSteps(`https://${target.domain ?? `${name}.YOUR_SUBDOMAIN.workers.dev`}`, {}));
    return;
  }

  const rotated = rotate.map((secret) => SECRETS[secret]);
  const planned = planSecrets(known, await wrangler.secretNames(), rotated);
  await wrangler.ensureBucket();
  // Saved first: a deploy that fails half way may still have delivered them.
  saveRecord(stateDir, name, planned);
  const urls = await wrangler.deploy(Object.fromEntries(planned.unsent.map((key) => [key, planned.secrets[key]])));
  saveRecord(stateDir, name, { ...planned, domain: target.domain, urls, unsent: [] });

  const { OWNER_KEY, NODE_KEY, ADMIN_KEY } = planned.secrets;
  console.log(`\nFermiac is deployed.\n${nextSteps(urls[0] ?? "", planned.secrets)}`);
  console.log(
    OWNER_KEY && NODE_KEY && ADMIN_KEY
      ? `The keys, with the admin key, are kept in ${recordPath(stateDir, name)}.`
      : "The Worker keeps the keys that another state folder gave it. --rotate replaces one that is lost.",
  );
}

export function register(program: Command): void {
  program
    .command("deploy")
    .description("deploy the Worker to Cloudflare, or upgrade it")
    .option(
      "--name <name>",
      "of the Worker and its bucket",
      matching(/^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$/, "Use 3 to 63 lower-case letters, digits and inner hyphens."),
      "fermiac",
    )
    .option(
      "--domain <host>",
      "also serve at this host, in a zone of your account",
      matching(/^([a-z0-9-]+\.)+[a-z0-9-]+$/, "Give a host name in lower case, such as mcp.example.com."),
    )
    .addOption(new Option("--rotate <secrets...>", "replace these secrets").choices(Object.keys(SECRETS)))
    .option("--dry-run", "build and check the Worker offline, and send nothing")
    .addOption(stateDirOption())
    .action(deploy);
}
