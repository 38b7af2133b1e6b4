// The operator's own Python, for `--python`.
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import { privateFolders } from "../sandbox/bubblewrap.ts";
import { isWithin } from "../sandbox/mounts.ts";
import type { Interpreter, NodeSettings } from "../settings.ts";
import { ensureOverlay } from "./overlays.ts";

const OLDEST_MINOR = 11;
/** For magics, for converting arguments, and for reading docstrings. */
const KERNEL_PACKAGES = ["ipython", "pydantic", "docstring-parser"];

const PROBE = `import json, sys
print(json.dumps({"executable": sys.executable, "minor": sys.version_info[1], "version": sys.version,
                  "folders": [sys.prefix, sys.base_prefix, *sys.path]}))`;

const probeSchema = z.object({
  executable: z.string(),
  minor: z.number(),
  version: z.string(),
  folders: z.array(z.string()),
});

async function probe(path: string) {
  const program = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, "bin/python") : path;
  try {
    const { stdout } = await promisify(execFile)(program, ["-I", "-c", PROBE], { timeout: 30_000 });
    return probeSchema.parse(JSON.parse(stdout));
  } catch {
    throw new Error(`--python ${path} is neither a Python program nor a folder with bin/python.`);
  }
}

/** A virtual environment's program is a link, often to another link. */
function linkChain(path: string): string[] {
  return [path, ...(lstatSync(path).isSymbolicLink() ? linkChain(resolve(dirname(path), readlinkSync(path))) : [])];
}

/** Checks the interpreter, and installs beside it what the kernel needs and it lacks. */
export async function prepareInterpreter(settings: NodeSettings, path: string): Promise<Interpreter> {
  const { executable, minor, version, ...probed } = await probe(path);
  if (minor < OLDEST_MINOR) throw new Error(`--python ${path} is Python 3.${minor}; 3.${OLDEST_MINOR} is the oldest.`);
  const found = [...probed.folders, ...linkChain(executable)].filter((each) => each !== "/" && existsSync(each));
  // Every sandbox has /usr and Fermiac's environment, on which a virtual environment may be built.
  const needed = [...new Set(found.flatMap((each) => [each, realpathSync(each)]))].filter(
    (each) => !["/usr", "/bin", "/lib", "/lib64", settings.environment].some((mounted) => isWithin(each, mounted)),
  );
  const folders = needed.filter((each) => !needed.some((other) => other !== each && isWithin(each, other)));
  const hidden = privateFolders(settings).find((folder) => folders.some((each) => isWithin(each, folder)));
  if (hidden && settings.sandbox)
    throw new Error(`--python ${path} is within ${hidden}, which user code must not see.`);

  // Each installed package has a folder that is named after its version.
  const packages = found.filter((each) => /(site|dist)-packages$/.test(each)).map((each) => readdirSync(each).sort());
  const key = `python-${hash("sha256", JSON.stringify([executable, version, packages])).slice(0, 16)}`;
  const interpreter = { executable, folders, key };
  const kernelPackages = await ensureOverlay({ ...settings, interpreter }, KERNEL_PACKAGES, { wheelsOnly: true }).catch(
    (error) => {
      console.error(`${error.message}\nWorkspaces will run without magics, and libraries cannot be served.`);
      return undefined;
    },
  );
  return { ...interpreter, kernelPackages };
}
