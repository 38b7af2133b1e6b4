// From a dataset's name to the version that a user means by it now.
import { hash } from "node:crypto";
import type { HubServices } from "../../hub/services.ts";
import {
  datasetSalt,
  findUpload,
  loadProfile,
  type NodeFolder,
  nodeFolderNames,
  nodeFoldersOf,
  type Place,
  uploadNames,
} from "../../hub/tables/datasets.ts";
import { type Share, sharesWith } from "../../hub/tables/shares.ts";
import { type DatasetRef, type Profile, readUploadTask, UPLOAD_NAME_PREFIX } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { OWNER } from "../../protocol/names.ts";
import { didYouMean } from "../../protocol/suggest.ts";

export interface Entry {
  ref: DatasetRef;
  profile(): Profile;
  /** Each node's folder for it. The first is the one in use. */
  nodeFolders: NodeFolder[];
  test: NodeFolder["test"];
}

export interface Staged {
  ref: DatasetRef;
  /** The nodes that hold these test rows. */
  nodes: string[];
  /** SHA-256 of the test file, for the node's task alone. A user could confirm a guess at the labels with it. */
  testDigest: string;
  /** Changes with the training rows, dataset.md or the test rows, and is safe to show. */
  dataVersion: string;
  maxEvaluations: number | null;
}

export const placeOf = (user: string, name: string): Place => ({
  owner: name.startsWith(UPLOAD_NAME_PREFIX) ? user : null,
  name,
});

const SHARED = "_shared/";

/** What an upload is called by the users that it is shared with. */
export const sharedName = ({ owner, name }: Omit<Share, "reader">): string =>
  `${SHARED}${owner}/${name.slice(UPLOAD_NAME_PREFIX.length)}`;

export const visibleNames = ({ sql }: HubServices, user: string): string[] => [
  ...nodeFolderNames(sql, null),
  ...sharesWith(sql, user).map(sharedName),
  ...uploadNames(sql, user),
];

/** The uploads that no node has read yet. */
export const pendingUploads = ({ jobs }: HubServices, user: string): { dataset: string; job_id: string }[] =>
  jobs
    .list(user, 0)
    .flatMap(({ kind, memo, id }) =>
      kind === readUploadTask.kind ? [{ dataset: String(memo.dataset), job_id: id }] : [],
    );

/** Where nodes differ, a usable folder comes first, then one with test rows, then one that is online. */
function rankedFolders({ sql, nodes }: HubServices, place: Place): NodeFolder[] {
  const nodeFolders = nodeFoldersOf(sql, place);
  if (nodeFolders.length < 2) return nodeFolders;
  const [online, scoring] = [nodes.online(), nodes.online({ serves: "scores" })].map((list) =>
    list.map(({ id }) => id),
  );
  const rank = ({ problem, test, node }: NodeFolder) =>
    [!problem, test?.rows, test, online?.includes(node), scoring?.includes(node)].reduce<number>(
      (sum, merit) => 2 * sum + (merit ? 1 : 0),
      0,
    );
  return nodeFolders.sort((a, b) => rank(b) - rank(a));
}

/**
 * An upload that another user shared. It has no folder on any node, and so no test rows: only the training rows are
 * shared.
 */
function findSharedEntry({ sql }: HubServices, user: string, name: string): Entry | undefined {
  const share = sharesWith(sql, user).find((each) => sharedName(each) === name);
  const ref = share && findUpload(sql, share)?.ref;
  return ref && { ref: { ...ref, name }, nodeFolders: [], test: undefined, profile: () => loadProfile(sql, share) };
}

export function findEntry(hub: HubServices, user: string, name: string): Entry | undefined {
  if (name.startsWith(SHARED)) return findSharedEntry(hub, user, name);
  const place = placeOf(user, name);
  const nodeFolders = rankedFolders(hub, place);
  const [chosen] = nodeFolders;
  const ref = place.owner === null ? chosen?.ref : findUpload(hub.sql, place)?.ref;
  return ref && { ref, nodeFolders, test: chosen?.test, profile: () => loadProfile(hub.sql, place, chosen?.node) };
}

function missing(hub: HubServices, user: string, name: string): FermiacError {
  const pending = pendingUploads(hub, user).find(({ dataset }) => dataset === name);
  if (pending)
    return new FermiacError(
      "upload_pending",
      `${name} has arrived, but no node has read it yet.`,
      `wait_job("${pending.job_id}") gives the result.`,
    );
  const problem = nodeFoldersOf(hub.sql, placeOf(user, name))[0]?.problem;
  if (problem)
    return new FermiacError(
      "invalid_table",
      `${name} cannot be used. ${problem}`,
      "The operator must correct its folder.",
    );
  const names = visibleNames(hub, user);
  const longer = names.find((known) => known.endsWith(`/${name}`));
  const suggestion = longer ? ` Did you mean ${longer}?` : didYouMean(name, names);
  return new FermiacError(
    "unknown_dataset",
    `There is no dataset ${JSON.stringify(name.slice(0, 300))}.${suggestion}`,
    "list_datasets gives the names.",
  );
}

export function resolveEntry(hub: HubServices, user: string, name: string): Entry {
  const entry = findEntry(hub, user, name);
  if (entry) return entry;
  throw missing(hub, user, name);
}

export const resolveDataset = (hub: HubServices, user: string, name: string): DatasetRef =>
  resolveEntry(hub, user, name).ref;

/** `change` says what only its owner may have done to it, as in "deleted". */
export function resolveOwnUpload(hub: HubServices, user: string, name: string, change: string): DatasetRef {
  const ref = resolveDataset(hub, user, name);
  if (ref.owner === user) return ref;
  throw new FermiacError(
    "forbidden",
    `${name} is shared by ${ref.owner ?? "the operator"}, so it cannot be ${change} here.`,
    `Only your own uploads can be ${change}.`,
  );
}

function stagedOf({ sql }: HubServices, { ref, test, nodeFolders, profile }: Entry): Staged | undefined {
  if (!test?.rows || test.against !== ref.version) return undefined;
  return {
    ref,
    nodes: nodeFolders.filter((folder) => folder.test?.digest === test.digest).map(({ node }) => node),
    testDigest: test.digest,
    dataVersion: hash("sha256", datasetSalt(sql) + ref.version + test.digest).slice(0, 12),
    maxEvaluations: profile().maxEvaluations,
  };
}

/** Undefined for a dataset that exists but cannot be scored on. */
export const findStaged = (hub: HubServices, user: string, name: string): Staged | undefined =>
  stagedOf(hub, resolveEntry(hub, user, name));

export function stagingPath({ owner, name }: Place): string {
  const folder = owner === null || owner === OWNER ? name : `_users/${owner}/${name.slice(UPLOAD_NAME_PREFIX.length)}`;
  return `<datasets-dir>/${folder}/protected/test.csv`;
}

/** Undefined for a dataset that has no test rows. It throws if they are there but cannot be used. */
export function resolveStaged(hub: HubServices, user: string, name: string): Staged | undefined {
  const entry = resolveEntry(hub, user, name);
  const staged = stagedOf(hub, entry);
  if (staged) return staged;
  if (!entry.test) return undefined;
  const problem = entry.test.problem ?? entry.nodeFolders[0]?.problem;
  if (problem)
    throw new FermiacError(
      "invalid_table",
      `${name} cannot be scored on. ${problem}`,
      `The operator must correct ${stagingPath(entry.ref)} or the files beside it.`,
    );
  throw new FermiacError(
    "dataset_changed",
    `The node has not yet read the test rows of ${name}.`,
    "Try again in a few seconds.",
  );
}
