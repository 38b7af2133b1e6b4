// Asks Python, inside the sandbox, which tools a library or script offers.
import { hash } from "node:crypto";
import { globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { randomHex } from "../../../src/protocol/names.ts";
import { functionToolSchema } from "../../../src/protocol/objects.ts";
import { pythonSourceFolder } from "../folders.ts";
import { environmentKey } from "../packages/overlays.ts";
import { createSandbox } from "../sandbox/sandbox.ts";
import { userPython } from "../sandbox/user-python.ts";
import type { NodeSettings } from "../settings.ts";

const IMPORT_SECONDS = 300;

const descriptionSchema = z.object({
  module: z.string(),
  tools: z.array(functionToolSchema.extend({ score: z.number() })),
  /** Why each other name is not a tool. */
  leftOut: z.record(z.string(), z.string()),
  /** The installed packages that provide the library, or that the script imports, each with its version. */
  pins: z.array(z.string()),
  /** The script, and the neighbours that it imports. */
  files: z.array(z.string()),
  /** A script's text, read inside the sandbox, where a link cannot lead out. */
  source: z.string(),
});
export type Description = z.infer<typeof descriptionSchema>;

const answerSchema = z.union([descriptionSchema, z.object({ traceback: z.string(), missing: z.string().nullable() })]);

export class LibraryImportError extends FermiacError {
  /** The module that was not found, if that is the cause. */
  readonly missing: string | null;

  constructor(what: string, traceback: string, missing: string | null = null) {
    const hint = /^FileNotFoundError/m.test(traceback)
      ? "A script does not run in its own folder. Open a file beside it through Path(__file__).parent; others need --mount."
      : "Fix that, and start again.";
    super("import_failed", `${what} cannot be imported:\n${traceback.trimEnd().slice(-8000)}`, hint);
    this.missing = missing;
  }
}

export interface Subject {
  name: string;
  overlays: string[];
  maxTools: number;
  /** For a script: its file, the folder that it may read, and the module names that others have. */
  script?: { path: string; folder: string; taken: string[] };
}

async function introspect(settings: NodeSettings, { script, ...subject }: Subject): Promise<Description> {
  const what = script?.path ?? subject.name;
  const signal = AbortSignal.timeout(IMPORT_SECONDS * 1000);
  const sources = { scriptFolders: script ? [script.folder] : [], readable: subject.overlays };
  const { stdout, stderr, code } = await createSandbox(settings)
    .run({ ...userPython(settings, "fermiac.libraries", sources), signal }, JSON.stringify({ ...subject, ...script }))
    .catch((error) =>
      Promise.reject(
        signal.aborted ? new LibraryImportError(what, `It was still loading after ${IMPORT_SECONDS} s.`) : error,
      ),
    );
  if (!stdout) throw new LibraryImportError(what, `${stderr}\nPython ended with status ${code}.`);
  const answer = answerSchema.parse(JSON.parse(stdout));
  if ("traceback" in answer) throw new LibraryImportError(what, answer.traceback, answer.missing);
  return answer;
}

/** The folders of the environment and of each overlay are named after their contents, so they stand for the versions. */
function cacheFile(settings: NodeSettings, subject: Subject): string {
  const describer = globSync(join(pythonSourceFolder, "fermiac/{libraries,objects}/*.py"))
    .sort()
    .map((file) => readFileSync(file, "utf8"));
  const folder = join(settings.cacheDir, "library-tools");
  mkdirSync(folder, { recursive: true });
  return join(folder, `${hash("sha256", JSON.stringify([environmentKey(settings), subject, describer]))}.json`);
}

export async function describe(settings: NodeSettings, subject: Subject): Promise<Description> {
  if (subject.script) return introspect(settings, subject);
  const file = cacheFile(settings, subject);
  const cached = await readFile(file, "utf8")
    .then((text) => descriptionSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (cached) return cached;
  const description = await introspect(settings, subject);
  const partial = `${file}.${randomHex(8)}`;
  writeFileSync(partial, JSON.stringify(description));
  renameSync(partial, file);
  return description;
}
