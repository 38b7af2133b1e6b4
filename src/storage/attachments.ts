// Files that a user attached in ChatGPT. The caller names the address, so only OpenAI's file hosts are fetched.
import { z } from "zod";
import { FermiacError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { storeStream, uploadTooLarge } from "./store-stream.ts";

const ALLOWED_HOST = /^([a-z0-9-]+\.)+oaiusercontent\.com$|^oaisdmntpr[a-z0-9]+\.blob\.core\.windows\.net$/;
const MOST_REDIRECTS = 3;
/** Within the time that a call may take. */
const TIMEOUT_MS = 40_000;

export const attachmentSchema = z.object({
  download_url: z.string(),
  file_id: z.string(),
  mime_type: z.string().optional(),
  file_name: z.string().optional(),
});

const failed = (message: string) =>
  new FermiacError(
    "invalid_attachment",
    message,
    "Attach the file again, or give the user an upload_page, from get_upload_instructions or upload_file.",
  );

function allowed(address: string, base?: URL): URL {
  const url = URL.parse(address, base?.href);
  if (url?.protocol === "https:" && !url.port && !url.username && !url.password && ALLOWED_HOST.test(url.hostname))
    return url;
  throw failed(
    `${base ? "The attachment redirects to an address that" : "download_url"} is not HTTPS on one of ChatGPT's file hosts.`,
  );
}

/** `timeoutMs` covers the reading of the body too. */
export async function downloadAttachment(address: string, timeoutMs = TIMEOUT_MS): Promise<Response> {
  const signal = AbortSignal.timeout(timeoutMs);
  let url = allowed(address);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await fetch(url, { redirect: "manual", signal }).catch(() =>
      Promise.reject(failed(`${url.hostname} could not be reached.`)),
    );
    if (response.status === 200) return response;
    await response.body?.cancel();
    const location = response.status < 400 && response.headers.get("location");
    if (!location) throw failed(`${url.hostname} answered ${response.status}: the attachment's link may have expired.`);
    url = allowed(location, url);
  }
  throw failed("The attachment redirects too many times.");
}

async function* bodyOf({ body }: Response): AsyncGenerator<Uint8Array> {
  try {
    yield* body ?? [];
  } catch {
    throw failed("The download of the attachment broke off.");
  }
}

export async function storeAttachment(bucket: R2Bucket, key: string, address: string): Promise<void> {
  const response = await downloadAttachment(address);
  if (Number(response.headers.get("content-length")) > LIMITS.requestUploadBytes) {
    await response.body?.cancel();
    throw uploadTooLarge();
  }
  await storeStream(bucket, key, bodyOf(response));
}
