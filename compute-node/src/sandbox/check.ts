import { FermiacError } from "../../../src/protocol/errors.ts";
import type { NodeSettings } from "../settings.ts";
import { privateFolders } from "./bubblewrap.ts";
import { isWithin } from "./mounts.ts";
import { createSandbox } from "./sandbox.ts";

/** Throws the reason, and the fix, if user code cannot be run as the settings ask. */
export async function checkSandbox(settings: NodeSettings): Promise<void> {
  if (!settings.sandbox) return;
  if (process.platform !== "linux") {
    throw new FermiacError(
      "no_sandbox",
      "The sandbox needs Linux or WSL2.",
      "Start with --no-sandbox, for users that you trust.",
    );
  }
  for (const mount of settings.mounts) {
    const folder = privateFolders(settings).find((each) => isWithin(mount, each));
    if (folder) {
      throw new FermiacError(
        "invalid_mount",
        `--mount ${mount} is within ${folder}, which user code must not see.`,
        "Mount another folder.",
      );
    }
  }
  const { code, stderr } = await createSandbox(settings).run({ command: ["true"] });
  if (code === 0) return;
  const hint =
    "The system must allow unprivileged user namespaces. On Ubuntu 24.04 and later, run " +
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` or give bwrap an AppArmor profile (docs/security.md); " +
    "elsewhere raise user.max_user_namespaces. Or start with --no-sandbox, for users that you trust.";
  throw new FermiacError(
    "no_sandbox",
    `The sandbox cannot start: ${stderr.trim() || `bubblewrap ended with ${code}`}`,
    hint,
  );
}
