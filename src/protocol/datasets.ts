import { z } from "zod";
import { nameSchema, randomHex, userPrefix } from "./names.ts";
import { readOptionsSchema } from "./read-options.ts";
import { defineQuestion, defineTask } from "./tasks.ts";

export const UPLOAD_NAME_PREFIX = "_uploaded/";
export const NOTES_BYTES = 64 * 1024;

export const datasetNameSchema = z
  .string()
  .min(1)
  .max(300)
  .describe("A name from list_datasets, such as _uploaded/my_data");

export const uploadPrefix = (user: string): string => `${userPrefix(user)}datasets/`;
export const newUploadKey = (user: string): string => uploadPrefix(user) + randomHex(24);
/** Ends the key of a table that a workspace saved. It is Parquet, which keeps its types, with a copy as CSV for `GET /train`. */
export const SAVED_TABLE_SUFFIX = ".saved";
export const csvKeyOf = (key: string): string => `${key}.csv`;

export const digestSchema = z.string().regex(/^[0-9a-f]{64}$/);
/** The user whose upload it is, or null for a dataset that the operator shares with everyone. */
const ownerSchema = nameSchema.nullable();

/** One version of a dataset's training rows. It stays readable for a run that used it, even once replaced or deleted. */
export const datasetRefSchema = z.object({
  name: z.string(),
  owner: ownerSchema,
  /** The training file in R2. */
  key: z.string(),
  sha256: digestSchema,
  /** The text of dataset.md. */
  notes: z.string(),
  /** Overrides the `read` line of dataset.md. What release 0.1.0 stored lacks it, and keeps that release's rows and levels. */
  read: readOptionsSchema.optional(),
  /** Changes with the training file, dataset.md or `read`. */
  version: z.string(),
});
export type DatasetRef = z.infer<typeof datasetRefSchema>;

const levelsSchema = z.array(z.union([z.string(), z.number()])).min(1);

export const columnsArgumentSchema = z
  .record(
    z.string(),
    z.union([
      z.string(),
      z.array(z.string()).min(1),
      z.strictObject({ column: z.string().optional(), levels: levelsSchema }),
      z.strictObject({ formula: z.string().min(1).max(10_000) }),
    ]),
  )
  .describe(
    'Renames, builds matrices and orders levels: {"home":"home_id","Z":["a","b"],"X":{"formula":"sex*scale(age)"},"grade":{"levels":["low","high"]}}',
  );
export type ColumnsArgument = z.infer<typeof columnsArgumentSchema>;

export const dataArgumentSchema = z
  .record(z.string(), z.unknown())
  .describe("Stan data by variable name; adds to or overrides the dataset");
export type DataArgument = z.infer<typeof dataArgumentSchema>;

/** What a formula learned from the training rows. */
const designSchema = z.object({
  formula: z.string(),
  /** Of the design matrix's columns. */
  names: z.array(z.string()),
  /** The levels of each text column that it uses. */
  levels: z.record(z.string(), z.array(z.string())),
  /** The levels of each factor, and the centres, scales and knots. Only the formula worker looks inside them. */
  factors: z.unknown(),
  transforms: z.unknown().optional(),
});
export type Design = z.infer<typeof designSchema>;

const codedVariableSchema = z.object({
  columns: z.array(z.string()),
  /** For each of them that it holds as codes, the code of the first level: 1, or 0 for a Bernoulli outcome. */
  firstCodes: z.record(z.string(), z.number()),
  /** The int that counts its levels or ids, such as `J`. */
  count: z.string().optional(),
  /** Its key in `designs`. */
  design: z.string().optional(),
});

/** What a binding worked out from the rows. Later passes over a run's draws must use the same. */
export const codingSchema = z.object({
  /** For each coded column, its levels in the order of their codes. */
  levels: z.record(z.string(), z.array(z.string())),
  /** Such as `J`. */
  counts: z.record(z.string(), z.number()),
  /** Each data variable that columns fed. Runs of release 0.1.0 lack it, and code every column in `levels` from 1. */
  variables: z.record(z.string(), codedVariableSchema).optional(),
  /** By the key in `columns` that gave the formula. */
  designs: z.record(z.string(), designSchema).optional(),
  /** Under `drop_missing`, the columns in which a row needed a value. */
  complete: z.array(z.string()).optional(),
});
export type Coding = z.infer<typeof codingSchema>;

export const columnSummarySchema = z.object({
  name: z.string(),
  type: z.enum(["integer", "real", "boolean", "date", "text"]),
  n_missing: z.number(),
  /** Over the finite values. */
  min: z.number().nullable().optional(),
  max: z.number().nullable().optional(),
  mean: z.number().nullable().optional(),
  sd: z.number().nullable().optional(),
  n_infinite: z.number().optional(),
  /** Of dates, in ISO form. */
  earliest: z.string().optional(),
  latest: z.string().optional(),
  n_levels: z.number().optional(),
  /** The file states the order of the levels. */
  ordered: z.boolean().optional(),
  /** The first few, in order. */
  levels: z.array(z.string()).optional(),
  warning: z.string().optional(),
});
export type ColumnSummary = z.infer<typeof columnSummarySchema>;

/** All that the Hub knows of a table, so that it can describe it with no node online. Training rows only. */
const profileSchema = z.object({
  format: z.enum(["csv", "xlsx", "parquet"]),
  rows: z.number(),
  columns: z.array(columnSummarySchema),
  /** The first rows and columns, as they were understood. */
  preview: z.array(z.array(z.string())),
  /** What the reader decided or passed over, in words. */
  remarks: z.array(z.string()),
  /** Read options that would remove the columns' warnings. */
  suggestedRead: readOptionsSchema.optional(),
  responses: z.array(z.string()),
  /** The labels that are not responses, each with the reason. */
  sealed: z.record(z.string(), z.string()),
  maxEvaluations: z.number().nullable(),
  dataBlock: z.string(),
});
export type Profile = z.infer<typeof profileSchema>;

const MOST_WARNINGS = 20;

export const warningsOf = ({ columns }: Profile): string[] =>
  columns.flatMap(({ name, warning }) => (warning ? [`${name}: ${warning}`] : [])).slice(0, MOST_WARNINGS);

/** `start` is the file's first five bytes, as text. */
export const formatOfTable = (start: string): Profile["format"] =>
  start.startsWith("PK\x03\x04") ? "xlsx" : start === "PAR1\x15" ? "parquet" : "csv";

export const storedDatasetSchema = z.object({ ref: datasetRefSchema, profile: profileSchema });
export type StoredDataset = z.infer<typeof storedDatasetSchema>;

/** One folder of a node's datasets folder. */
const datasetFolderSchema = z.object({
  owner: ownerSchema,
  name: z.string(),
  /** A shared dataset. The files in an upload's folder go through `importUpload` instead. */
  dataset: storedDatasetSchema.optional(),
  /** Why the folder's train.csv or dataset.md cannot be used. */
  problem: z.string().optional(),
  test: z
    .object({
      /** SHA-256 of the test file. No user may see it, since it would confirm a guess at the labels. */
      digest: digestSchema,
      /** The version of the dataset that the test rows were read against, if there was one. */
      against: z.string().optional(),
      rows: z.number().optional(),
      /** Leaves out the features that the test rows cannot fill. */
      dataBlock: z.string().optional(),
      problem: z.string().optional(),
    })
    .optional(),
});
export type DatasetFolder = z.infer<typeof datasetFolderSchema>;

/**
 * Whether this version of a folder was imported before. Each is imported once, so that it cannot undo a later upload or
 * delete.
 */
export const isImported = defineQuestion({
  name: "datasets.imported",
  params: datasetRefSchema.pick({ owner: true, name: true, version: true }),
  answer: z.boolean(),
});

/** `amends` is set when the folder only adds the operator's dataset.md to the current upload. */
export const importUpload = defineQuestion({
  name: "datasets.import",
  params: storedDatasetSchema.extend({ amends: z.boolean() }),
  answer: z.null(),
});

export const reportFolder = defineQuestion({ name: "datasets.hold", params: datasetFolderSchema, answer: z.null() });

/** The node holds these folders and no others. */
export const reportFolders = defineQuestion({
  name: "datasets.folders",
  params: z.array(datasetFolderSchema.pick({ owner: true, name: true })),
  answer: z.null(),
});

export const hasObject = defineQuestion({
  name: "datasets.has",
  params: z.object({ key: z.string() }),
  answer: z.boolean(),
});

/** The keys of the user's files that R2 still holds. */
export const storedUploads = defineQuestion({
  name: "datasets.stored",
  params: z.object({ user: nameSchema }),
  answer: z.array(z.string()),
});

/** Clears from a node's cache the user's files that R2 no longer holds. */
export const sweepUploadsTask = defineTask({
  kind: "datasets.sweep",
  args: z.object({}),
  result: z.object({}),
  durable: false,
});

export const storeCsvTask = defineTask({
  kind: "datasets.csv",
  args: datasetRefSchema,
  result: z.object({}),
  durable: false,
});

const userDatasetSchema = z.object({ user: nameSchema, name: z.string() });

/** Fails as a tool would for an unknown name. */
export const resolveDatasetQuestion = defineQuestion({
  name: "datasets.resolve",
  params: userDatasetSchema,
  answer: datasetRefSchema,
});

const readUploadSchema = storedDatasetSchema.extend({
  /** The node that read it holds test rows under this name. */
  staged: z.boolean(),
  /** Test rows were waiting for this upload, and it would leave their response unsealed. */
  unsealsLabels: z.boolean().optional(),
});
export type ReadUpload = z.infer<typeof readUploadSchema>;

export const uploadResultSchema = z.looseObject({
  status: z.literal("ok"),
  tier: z.enum(["uploaded", "staged"]),
  dataset: z.string(),
  n_train: z.number(),
  train_columns: z.array(z.string()),
  sha256: z.string(),
  response_cols: z.array(z.string()),
  remarks: z.array(z.string()).optional().describe("What was guessed, changed or left out"),
  warnings: z.array(z.string()).optional(),
  suggested_read: z.looseObject({}).optional().describe("Pass it as read to settle the warnings"),
  replaced: z
    .object({ n_train: z.number(), response_cols: z.array(z.string()), sha256: z.string(), notes_kept: z.boolean() })
    .optional()
    .describe("The upload that had this name"),
});
export type UploadResult = z.infer<typeof uploadResultSchema>;

/** Stores a table that a workspace saved. */
export const commitUploadQuestion = defineQuestion({
  name: "datasets.commit",
  params: readUploadSchema,
  answer: uploadResultSchema,
});

/** What the sender says of the file, which shows whether all of it arrived. */
const expectedSchema = z.object({ rows: z.number().optional(), sha256: digestSchema.optional() });
export type Expected = z.infer<typeof expectedSchema>;

export const readUploadTask = defineTask({
  kind: "datasets.read",
  args: z.object({
    name: nameSchema,
    key: z.string(),
    notes: z.string(),
    /** The notes are those of the upload that this file replaces. */
    areNotesKept: z.boolean().optional(),
    read: readOptionsSchema.optional(),
    expected: expectedSchema,
  }),
  result: readUploadSchema,
  durable: true,
});

/** How far an upload in parts has come. Parts are numbered from 1. */
export interface TransferState {
  upload_id: string;
  part_bytes: number;
  received: number[];
}
