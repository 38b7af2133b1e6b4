import pRetry from "p-retry";

/** R2 ends a message with its code. These are an internal error, an outage, and two writes to a key within a second. */
const TRANSIENT_ERROR = /\((10001|10043|10058)\)$/;
/** About three seconds in all. */
const BACKOFF = { retries: 5, minTimeout: 100 };

/**
 * Wraps `method` to retry transient errors. A call that takes a stream is not retried, since a stream can be read only
 * once.
 */
function withRetries<Method extends (...args: never[]) => Promise<unknown>>(owner: object, method: Method): Method {
  const retrying = (...args: unknown[]) =>
    pRetry(() => Reflect.apply(method, owner, args), {
      ...BACKOFF,
      shouldRetry: ({ error }) =>
        TRANSIENT_ERROR.test(error.message) && !args.some((each) => each instanceof ReadableStream),
    });
  return retrying as unknown as Method;
}

/** The same bucket, with each call tried again after an error that R2 says will pass. */
export function retryingBucket(bucket: R2Bucket): R2Bucket {
  const head = withRetries(bucket, bucket.head);
  const retryingUpload = (upload: R2MultipartUpload): R2MultipartUpload => ({
    key: upload.key,
    uploadId: upload.uploadId,
    uploadPart: withRetries(upload, upload.uploadPart),
    abort: withRetries(upload, upload.abort),
    // A try that seemed to fail may have finished the upload, which the next then cannot find. Keys are written once.
    complete: (parts) =>
      withRetries(
        upload,
        upload.complete,
      )(parts).catch(async (error) => (await head(upload.key)) ?? Promise.reject(error)),
  });
  const create = withRetries(bucket, bucket.createMultipartUpload);
  return {
    head,
    get: withRetries(bucket, bucket.get),
    put: withRetries(bucket, bucket.put),
    delete: withRetries(bucket, bucket.delete),
    list: withRetries(bucket, bucket.list),
    createMultipartUpload: async (key, options) => retryingUpload(await create(key, options)),
    resumeMultipartUpload: (key, uploadId) => retryingUpload(bucket.resumeMultipartUpload(key, uploadId)),
  };
}
