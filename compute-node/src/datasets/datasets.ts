// Datasets as the rest of the node uses them.
import { hash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import {
  commitUploadQuestion,
  csvKeyOf,
  type DatasetRef,
  type Expected,
  newUploadKey,
  type ReadUpload,
  resolveDatasetQuestion,
  SAVED_TABLE_SUFFIX,
  UPLOAD_NAME_PREFIX,
  type UploadResult,
} from "../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { nameSchema } from "../../../src/protocol/names.ts";
import type { ReadOptions } from "../../../src/protocol/read-options.ts";
import type { ComputeNode } from "../service.ts";
import type { CachedUploads } from "./cached-uploads.ts";
import type { Dataset, HeldOut } from "./dataset.ts";
import { pathOf } from "./folder.ts";
import { listNames } from "./naming.ts";
import { badNotes, readNotes, readOptionsIn, withResponses } from "./notes.ts";
import { profileOf } from "./profile.ts";
import { badTable, quote, type Rules } from "./reader/source.ts";
import { findLabels } from "./seals/labels.ts";
import type { ColumnPlan } from "./table.ts";
import { type Content, stampOf, type TableCache } from "./table-cache.ts";

const REMEMBERED_VERSIONS = 200;
/** A larger saved table gets its CSV copy when that is first asked for, since writing it doubles the time to save. */
const EAGER_CSV_CELLS = 100_000;

export function refOf(name: string, content: Content, key: string, notes: string, read: ReadOptions = {}): DatasetRef {
  const { owner, sha256 } = content;
  const options = Object.keys(read).length > 0 ? JSON.stringify(read, Object.keys(read).sort()) : "";
  return { name, owner, key, sha256, notes, read, version: hash("sha256", sha256 + notes + options).slice(0, 16) };
}

/**
 * The rules for reading a dataset's file. A table that a workspace saved has its own types, so the `read` line of its
 * notes is ignored.
 */
const rulesOf = ({ key, notes, read }: DatasetRef): Rules =>
  read ? { ...(key.endsWith(SAVED_TABLE_SUFFIX) ? {} : readOptionsIn(notes)), ...read } : { isFrozen: true };

/** The training file's rules, without those that name its own lines or sheet. */
function heldOutRules(ref: DatasetRef): Rules {
  const { header, last_row, first_column, last_column, drop_rows, keep_rows, sheet, ...rules } = rulesOf(ref);
  return header === 0 ? { ...rules, header } : rules;
}

const isBadNotes = (error: unknown): error is FermiacError =>
  error instanceof FermiacError && error.code === "invalid_dataset_md";

/** The error for a file that did not arrive whole. The Hub does not keep such a file for another read. */
const incomplete = (message: string, hint: string) =>
  new FermiacError("invalid_table", message, hint, { incomplete: true });

export type Datasets = ReturnType<typeof createDatasets>;

/** Throws if a Stan data block does not bind to the dataset. */
export type CheckInterface = (code: string, dataset: Dataset) => Promise<void>;

export function createDatasets(
  node: ComputeNode,
  cache: TableCache,
  uploads: CachedUploads,
  checkInterface: CheckInterface,
) {
  const root = node.settings.datasetsDir;
  const labelsByVersion = new LRUCache<string, Dataset["labels"]>({ max: REMEMBERED_VERSIONS });

  async function open(ref: DatasetRef, signal?: AbortSignal): Promise<Dataset> {
    const train = await cache.table(ref, { rules: rulesOf(ref) }, signal);
    const notes = readNotes(ref.notes, train.names);
    async function labelsFor(responses: string[]): Promise<Dataset["labels"]> {
      const key = JSON.stringify([train.folder, ref.version, responses]);
      const labels = labelsByVersion.get(key) ?? (await findLabels(train, { ...notes, responses }));
      labelsByVersion.set(key, labels);
      return labels;
    }
    return { ref, train, notes, responses: notes.responses, labels: await labelsFor(notes.responses), labelsFor };
  }

  async function openHeldOut(
    { ref, train, labels, responses }: Dataset,
    content: Content,
    signal?: AbortSignal,
  ): Promise<HeldOut> {
    const like = train.columns.map(
      ({ summary, notation, keeps, missing, isVerbatim, showsNoOrder }): [string, ColumnPlan] => [
        summary.name,
        { notation, keeps, missing, isVerbatim, showsNoOrder },
      ],
    );
    const table = await cache.table(content, { rules: heldOutRules(ref), like }, signal);
    const lacking = responses.filter((name) => !table.names.includes(name));
    if (lacking.length > 0)
      throw badTable(
        `The held-out rows have no column ${listNames(lacking)}.`,
        "Give them the header of the training file.",
      );
    return {
      rows: table.rows,
      names: table.names,
      feature: (name) =>
        labels.has(name) ? Promise.reject(new Error("A label was asked for as a feature.")) : table.read(name),
      unseal: (name) => table.read(name),
    };
  }

  async function openTest(dataset: Dataset, digest: string, signal?: AbortSignal): Promise<HeldOut> {
    // A held-out score is refused while dataset.md has an unclear line, which might seal a column or cap the
    // evaluations.
    if (dataset.notes.fault) throw dataset.notes.fault;
    const path = pathOf(root, dataset.ref, "test");
    const content = stampOf(path) ? await cache.snapshot(dataset.ref.owner, path) : undefined;
    if (content?.sha256 === digest) return openHeldOut(dataset, content, signal);
    throw new FermiacError(
      "dataset_changed",
      `The test rows of ${dataset.ref.name} have just been changed or removed.`,
      "Make the call again.",
    );
  }

  async function openShadow(dataset: Dataset, signal?: AbortSignal): Promise<HeldOut | undefined> {
    const path = pathOf(root, dataset.ref, "shadow");
    return stampOf(path) ? openHeldOut(dataset, await cache.snapshot(dataset.ref.owner, path), signal) : undefined;
  }

  /** What is wrong with dataset.md, short of making the table unusable. */
  async function notesFault(dataset: Dataset): Promise<FermiacError | undefined> {
    const { fault, dataInterface } = dataset.notes;
    try {
      if (dataInterface) await checkInterface(dataInterface, dataset);
      return fault;
    } catch (error) {
      if (!(error instanceof FermiacError)) throw error;
      return badNotes(`The Data Interface in dataset.md does not fit the table: ${error.message}`, error.hint);
    }
  }

  /** The operator says what the response of test rows is: in a dataset.md beside them, or else by their last column. */
  async function keepsOperatorsLabels({ ref, responses, notes }: Dataset, signal?: AbortSignal): Promise<boolean> {
    if (stampOf(pathOf(root, ref, "notes"))) return true;
    // Why test rows cannot be read is not for the user to hear, since it may quote a label.
    const test = await cache
      .snapshot(ref.owner, pathOf(root, ref, "test"))
      .then((content) => cache.table(content, { rules: {} }, signal))
      .catch(() => undefined);
    return responses.includes(test?.names.at(-1) ?? "") && notes.features.length === 0;
  }

  /** Checks a table that a user has sent. */
  async function checkUpload(ref: DatasetRef, expected: Expected, signal?: AbortSignal): Promise<ReadUpload> {
    if (expected.sha256 && expected.sha256 !== ref.sha256) {
      throw incomplete(
        "The file that arrived is not the one that was announced.",
        "It changed while it was being sent. Upload it again.",
      );
    }
    const dataset = await open(ref, signal);
    const { rows, remarks } = dataset.train;
    if (expected.rows !== undefined && expected.rows !== rows) {
      throw incomplete(
        [`The table has ${rows} rows, but expected_rows is ${expected.rows}.`, ...remarks].join(" "),
        "Send all the rows; the header is not counted. For a long table, use get_upload_instructions.",
      );
    }
    const fault = await notesFault(dataset);
    if (fault) throw fault;
    const staged = stampOf(pathOf(root, ref, "test")) !== undefined;
    const unsealsLabels = staged && !(await keepsOperatorsLabels(dataset, signal));
    return { ref, profile: await profileOf(dataset), staged, unsealsLabels };
  }

  /**
   * Like `checkUpload`, with the notes of the upload that this table replaces. Their responses are dropped if they no longer
   * fit its columns.
   */
  async function checkUploadWithKeptNotes(
    ref: DatasetRef,
    expected: Expected,
    signal?: AbortSignal,
  ): Promise<ReadUpload> {
    try {
      return await checkUpload(ref, expected, signal);
    } catch (fault) {
      if (!isBadNotes(fault)) throw fault;
      const amended = refOf(ref.name, ref, ref.key, withResponses(ref.notes, []).trim(), ref.read);
      const read = await checkUpload(amended, expected, signal).catch((error) => {
        if (!isBadNotes(error)) throw error;
        const hint = `${error.hint} The notes were kept from the earlier upload: send new ones, or use another name.`;
        throw new FermiacError(error.code, error.message, hint, error.details);
      });
      read.profile.remarks.push(`The response was taken out of the notes of the earlier upload: ${fault.message}`);
      return read;
    }
  }

  /** The user's upload of this name, if there is one. */
  const findUpload = (user: string, name: string, signal?: AbortSignal) =>
    node.hub.ask(resolveDatasetQuestion, { user, name }, signal).catch((error) => {
      if (!(error instanceof FermiacError)) throw error;
      return undefined;
    });

  const fileAs = (format: "csv" | "parquet", ref: DatasetRef, signal?: AbortSignal) =>
    cache.fileAs(format, ref, rulesOf(ref), signal);

  const storeCsv = async (ref: DatasetRef, signal?: AbortSignal) =>
    node.hub.putFile(csvKeyOf(ref.key), await fileAs("csv", ref, signal), signal);

  /** Stores a workspace's file as the user's upload. The notes of an upload that it replaces stay. */
  async function save(
    user: string,
    given: string,
    file: string | FileHandle,
    signal?: AbortSignal,
    responses?: string[],
  ): Promise<UploadResult> {
    const name = given.startsWith(UPLOAD_NAME_PREFIX) ? given.slice(UPLOAD_NAME_PREFIX.length) : given;
    if (!nameSchema.safeParse(name).success) {
      throw new FermiacError(
        "invalid_arguments",
        `${quote(given)} cannot name a dataset.`,
        "Use 1 to 64 letters, digits, _ or -.",
      );
    }
    const kept = (await findUpload(user, UPLOAD_NAME_PREFIX + name, signal))?.notes ?? "";
    const notes = responses ? withResponses(kept, responses) : kept;
    const ref = refOf(
      UPLOAD_NAME_PREFIX + name,
      await cache.copy(user, file),
      newUploadKey(user) + SAVED_TABLE_SUFFIX,
      notes,
    );
    using _ = uploads.hold(ref);
    const read = await (kept && !responses ? checkUploadWithKeptNotes : checkUpload)(ref, {}, signal);
    const isSmall = read.profile.rows * read.profile.columns.length <= EAGER_CSV_CELLS;
    await Promise.all([node.hub.putFile(ref.key, cache.fileOf(ref), signal), isSmall && storeCsv(ref, signal)]);
    return node.hub.ask(commitUploadQuestion, read, signal);
  }

  /** The training rows, for pandas. The file lies in the node's cache, where no sandbox may write. */
  const parquetFile = async (user: string, name: string, signal?: AbortSignal): Promise<string> =>
    fileAs("parquet", await node.hub.ask(resolveDatasetQuestion, { user, name }, signal), signal);

  return {
    open,
    openTest,
    openShadow,
    notesFault,
    checkUpload,
    checkUploadWithKeptNotes,
    findUpload,
    fileAs,
    save,
    storeCsv,
    parquetFile,
  };
}

export interface DatasetServices {
  uploads: CachedUploads;
  cache: TableCache;
  datasets: Datasets;
}
