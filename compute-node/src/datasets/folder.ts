// The layout of the operator's datasets folder.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type DatasetFolder, UPLOAD_NAME_PREFIX } from "../../../src/protocol/datasets.ts";
import { nameSchema, OWNER } from "../../../src/protocol/names.ts";

export const FILES = {
  train: "train.csv",
  notes: "dataset.md",
  test: "protected/test.csv",
  shadow: "protected/shadow.csv",
};
/** How many folders deep a dataset may lie. */
export const DEEPEST = 3;

export type Place = Pick<DatasetFolder, "owner" | "name">;

export function pathOf(root: string, { owner, name }: Place, file: keyof typeof FILES): string {
  const folder =
    owner === null || owner === OWNER ? name : join("_users", owner, name.slice(UPLOAD_NAME_PREFIX.length));
  return join(root, folder, FILES[file]);
}

function subfolders(path: string): string[] {
  try {
    const entries = readdirSync(path, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
    const isLinkedFolder = (name: string) => statSync(join(path, name), { throwIfNoEntry: false })?.isDirectory();
    return entries
      .filter((entry) => entry.isDirectory() || (entry.isSymbolicLink() && isLinkedFolder(entry.name)))
      .map(({ name }) => name);
  } catch {
    // A folder that is absent or unreadable holds no datasets.
    return [];
  }
}

function sharedNames(root: string, prefix: string, depth: number): string[] {
  const names = subfolders(join(root, prefix)).filter(
    (name) => name !== "protected" && (prefix !== "" || !name.startsWith("_")),
  );
  return names.flatMap((name) => [
    prefix + name,
    ...(depth > 1 ? sharedNames(root, `${prefix}${name}/`, depth - 1) : []),
  ]);
}

/** Every folder that could hold a dataset. */
export function listPlaces(root: string): Place[] {
  const named = (...path: string[]) =>
    subfolders(join(root, ...path)).filter((name) => nameSchema.safeParse(name).success);
  const uploads = (owner: string, ...path: string[]) =>
    named(...path).map((name) => ({ owner, name: UPLOAD_NAME_PREFIX + name }));
  return [
    ...sharedNames(root, "", DEEPEST).map((name) => ({ owner: null, name })),
    ...uploads(OWNER, UPLOAD_NAME_PREFIX),
    ...named("_users").flatMap((user) => (user === OWNER ? [] : uploads(user, "_users", user))),
  ];
}
