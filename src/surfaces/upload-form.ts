// The form that uploads a dataset.
import { NOTES_BYTES } from "../protocol/datasets.ts";
import { FermiacError } from "../protocol/errors.ts";
import { formatBytes, LIMITS } from "../protocol/limits.ts";
import { parseReadOptions, type ReadOptions } from "../protocol/read-options.ts";
import { storeStream, uploadTooLarge } from "../storage/store-stream.ts";
import { collect, openMultipart, type Part } from "./multipart.ts";

const MOST_BODY_BYTES = LIMITS.requestUploadBytes + 3 * NOTES_BYTES;
const BOUNDARY = /^multipart\/form-data\s*;(?:.*;)?\s*boundary="?([^";]{1,200})/i;

export interface UploadForm {
  notes?: string;
  read?: ReadOptions;
  /** Undefined if the form has no file, and asks for the last one to be read again. */
  fileName?: string;
}

const badForm = (
  message: string,
  hint = "Send multipart/form-data with a part train and, if you wish, dataset_md and read: curl -F train=@train.csv.",
) => new FermiacError("invalid_upload", message, hint);

function refusalOf(name: string, earlier: string[]): FermiacError | undefined {
  if (name === "test" || name === "shadow") {
    return badForm(
      `A ${name} part is never accepted: held-out rows stay on the compute node.`,
      "Send only train, and have the operator place the test file in the datasets folder.",
    );
  }
  if (!["train", "dataset_md", "read"].includes(name))
    return badForm(`The form has an unknown part ${JSON.stringify(name.slice(0, 60))}.`);
  return earlier.includes(name) ? badForm(`The form has two ${name} parts.`) : undefined;
}

async function readText({ name, content }: Part): Promise<string> {
  const bytes = await collect(content, NOTES_BYTES);
  if (bytes.length <= NOTES_BYTES) return new TextDecoder().decode(bytes);
  throw new FermiacError("too_large", `${name} is over the limit of ${formatBytes(NOTES_BYTES)}.`, "Shorten it.");
}

export function openForm(request: Request) {
  if (Number(request.headers.get("content-length")) > MOST_BODY_BYTES) throw uploadTooLarge();
  const { parts, discardRest } = openMultipart(request, MOST_BODY_BYTES);

  /** Streams the `train` part to `key`. On any fault nothing is left there. */
  async function receive(bucket: R2Bucket, key: string): Promise<UploadForm> {
    const boundary = request.headers.get("content-type")?.match(BOUNDARY)?.[1];
    if (!boundary) throw badForm("The request is not a multipart form.");
    const form: UploadForm = {};
    const names: string[] = [];
    try {
      for await (const part of parts(boundary.trim())) {
        const refusal = refusalOf(part.name, names);
        if (refusal) throw refusal;
        names.push(part.name);
        if (part.name === "dataset_md") form.notes = await readText(part);
        else if (part.name === "read") form.read = parseReadOptions(await readText(part));
        else await storeStream(bucket, key, part.content);
        if (part.name === "train") form.fileName = part.fileName;
      }
    } catch (error) {
      await bucket.delete(key);
      throw error;
    }
    if (!names.includes("train") && !form.read) throw badForm("The form has no train part.");
    return form;
  }

  return { receive, discardRest };
}
