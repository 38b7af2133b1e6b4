// What the sender of a table is told.
import { type StoredDataset, type UploadResult, warningsOf } from "../../protocol/datasets.ts";
import type { ErrorResult, FermiacError } from "../../protocol/errors.ts";

export function describeUpload({ ref, profile }: StoredDataset, staged: boolean, old?: StoredDataset): UploadResult {
  const warnings = warningsOf(profile);
  const replaced = old && {
    n_train: old.profile.rows,
    response_cols: old.profile.responses,
    sha256: old.ref.sha256,
    notes_kept: old.ref.notes !== "" && old.ref.notes === ref.notes,
  };
  return {
    status: "ok",
    tier: staged ? "staged" : "uploaded",
    dataset: ref.name,
    n_train: profile.rows,
    train_columns: profile.columns.map(({ name }) => name),
    sha256: ref.sha256,
    response_cols: profile.responses,
    ...(profile.remarks.length > 0 && { remarks: profile.remarks }),
    ...(warnings.length > 0 && { warnings }),
    ...(profile.suggestedRead && { suggested_read: profile.suggestedRead }),
    ...(replaced && { replaced }),
  };
}

/**
 * Adds to a refusal's hint how to read the file again or clean it. `advice` keeps the reader's own hint, for the upload
 * page, which names no tools.
 */
export function explainRefusal(error: FermiacError): ErrorResult {
  if (error.code !== "invalid_table") return error.toResult();
  const options = JSON.stringify(error.details.suggested_read);
  const again =
    options &&
    `The file is kept: upload the same name with no file and read=${options.length > 300 ? "suggested_read" : options}, if that is right.`;
  const hint = [error.hint, again, "To clean it in Python first, send it to the workspace with upload_file."];
  return { ...error.toResult(), hint: hint.filter(Boolean).join(" "), advice: error.hint };
}
