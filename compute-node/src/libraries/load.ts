// Turns what the operator typed into tools, installing what is missing.
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { FunctionTool } from "../../../src/protocol/objects.ts";
import { ensureOverlay, findOverlay, packageOf } from "../packages/overlays.ts";
import { privateFolders } from "../sandbox/bubblewrap.ts";
import { isWithin } from "../sandbox/mounts.ts";
import type { NodeSettings } from "../settings.ts";
import { type Description, describe, LibraryImportError } from "./describe.ts";
import { MANIFEST_FILE, OWN_TOOLS_FILE, REQUIREMENTS_FILE, readManifest, readRequirements } from "./manifest.ts";

export interface Script {
  module: string;
  path: string;
  /** What the sandbox may read: the script's folder, or a package's own. */
  folder: string;
  source: string;
}

export interface Library {
  tools: (FunctionTool & { score?: number })[];
  leftOut: Description["leftOut"];
  scripts: Script[];
  overlays: string[];
  requirements: string[];
  /** When one of these changes, the library is loaded again. */
  files: string[];
}

export interface LoadOptions {
  maxTools: number;
  /** The libraries that are already loaded. */
  others: Library[];
  /** Off for a reload: user code may be able to edit a script, and must not be able to install. */
  mayInstall: boolean;
}

const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile() === true;

/** The file of the script, package or generated server that a name stands for, if there is one. */
export function findScript(name: string, workingDir: string): string | undefined {
  const path = resolve(workingDir, name);
  const candidates = [
    ...(name.endsWith(".py") ? [path] : []),
    `${path}.py`,
    join(path, MANIFEST_FILE),
    join(path, "__init__.py"),
  ];
  const found = candidates.find((candidate) => existsSync(candidate) && isFile(candidate));
  return found && realpathSync(found);
}

/**
 * The path of the script, package or generated server that `name` stands for, or else `name` itself, as a library's
 * name.
 */
export function locate(name: string, workingDir: string): string {
  const found = findScript(name, workingDir);
  if (found) return found;
  if (!/^[A-Za-z0-9_][^/]*$/.test(name) || name.endsWith(".py")) {
    throw new FermiacError(
      "unknown_library",
      `There is no script, package or generated server at ${resolve(workingDir, name)}.`,
      "Check the path.",
    );
  }
  return name;
}

function overlayFor(
  settings: NodeSettings,
  requirements: string[],
  { mayInstall }: LoadOptions,
): Promise<string> | string {
  const overlay = mayInstall ? ensureOverlay(settings, requirements) : findOverlay(settings, requirements);
  if (overlay) return overlay;
  throw new FermiacError(
    "install_failed",
    `${requirements.join(", ")} is not installed.`,
    "Restart Fermiac to install it.",
  );
}

async function loadPackage(settings: NodeSettings, requirement: string, options: LoadOptions): Promise<Library> {
  const name = requirement.match(/^[\w.-]+/)?.[0] ?? requirement;
  const wanted = [name === requirement ? packageOf(name) : requirement];
  const describeIn = async (overlays: string[]) => {
    const { module, leftOut, pins, ...found } = await describe(settings, {
      name,
      overlays,
      maxTools: options.maxTools,
    });
    const tools = found.tools.map((tool) => ({ ...tool, library: module }));
    return { tools, leftOut, scripts: [], overlays, requirements: pins, files: [] };
  };
  if (name === requirement && !findOverlay(settings, wanted)) {
    try {
      return await describeIn([]);
    } catch (error) {
      if (!(error instanceof LibraryImportError && error.missing === name.split(".")[0])) throw error;
    }
  }
  return describeIn([await overlayFor(settings, wanted, options)]);
}

async function loadScript(settings: NodeSettings, path: string, options: LoadOptions): Promise<Library> {
  const folder = dirname(path);
  const hidden = settings.sandbox && privateFolders(settings).find((each) => isWithin(folder, each));
  if (hidden) {
    throw new FermiacError(
      "invalid_mount",
      `${path} is within ${hidden}, which user code must not see.`,
      "Move the script.",
    );
  }
  const stem = basename(path) === "__init__.py" ? basename(folder) : basename(path, ".py");
  const name = stem.replace(/[^\p{L}\p{N}_]|^(?=\d)/gu, "_");
  const taken = options.others
    .flatMap(({ scripts }) => scripts)
    .filter((other) => other.path !== path)
    .map(({ module }) => module);
  const [overlays, requirements] = [[...new Set(options.others.flatMap((other) => other.overlays))], [] as string[]];
  for (;;) {
    try {
      const { module, tools, leftOut, files, source, pins } = await describe(settings, {
        name,
        overlays,
        maxTools: 0,
        script: { path, folder, taken },
      });
      return {
        tools,
        leftOut,
        scripts: [{ module, path, folder, source }],
        overlays,
        requirements: pins,
        files: files.filter((file) => isWithin(file, folder)),
      };
    } catch (error) {
      const missing =
        error instanceof LibraryImportError && error.missing?.match(/^[A-Za-z]\w*$/) && packageOf(error.missing);
      if (!missing || requirements.includes(missing)) throw error;
      const overlay = options.mayInstall
        ? await ensureOverlay(settings, [missing], { wheelsOnly: true }).catch(() => undefined)
        : findOverlay(settings, [missing]);
      if (!overlay) throw error;
      overlays.push(overlay);
      requirements.push(missing);
    }
  }
}

async function loadGenerated(settings: NodeSettings, folder: string, options: LoadOptions): Promise<Library> {
  const [manifest, requirements] = [readManifest(folder), readRequirements(folder)];
  const overlays = requirements.length > 0 ? [await overlayFor(settings, requirements, options)] : [];
  const ownTools = join(folder, OWN_TOOLS_FILE);
  const paths = manifest.scripts.map((script) => resolve(folder, script));
  const known = new Set(options.others.flatMap(({ scripts }) => scripts.map(({ path }) => path)));
  if (!options.mayInstall && !paths.every((path) => known.has(path))) {
    throw new FermiacError(
      "restart_needed",
      "A new script opens its folder to user code.",
      "Restart Fermiac to add it.",
    );
  }
  const files = [MANIFEST_FILE, REQUIREMENTS_FILE, OWN_TOOLS_FILE].map((name) => join(folder, name));
  const library: Library = { tools: manifest.tools, leftOut: {}, scripts: [], overlays, requirements, files };
  for (const path of [...paths, ...[ownTools].filter(isFile)]) {
    const script = await loadScript(settings, path, { ...options, others: [...options.others, library] });
    if (path === ownTools) library.tools.push(...script.tools);
    library.scripts.push(...script.scripts);
    library.overlays = script.overlays;
    library.files.push(...script.files);
  }
  return library;
}

/** `target` is what `locate` returned. */
export function loadLibrary(settings: NodeSettings, target: string, options: LoadOptions): Promise<Library> {
  if (!isAbsolute(target)) return loadPackage(settings, target, options);
  return basename(target) === MANIFEST_FILE
    ? loadGenerated(settings, dirname(target), options)
    : loadScript(settings, target, options);
}
