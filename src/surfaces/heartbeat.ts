// workerd notices that a client has closed its connection only when it next writes to it.

const QUIET_MS = 1000;
const BEAT_MS = 250;

const encoder = new TextEncoder();

/** A JSON answer that is slow to come is begun at once, with the spaces that JSON allows before a value. */
export async function withHeartbeat(answer: Promise<Response>): Promise<Response> {
  const quiet = Promise.withResolvers<undefined>();
  const timer = setTimeout(quiet.resolve, QUIET_MS);
  const early = await Promise.race([answer, quiet.promise]).finally(() => clearTimeout(timer));
  if (early) return early;
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  const beat = setInterval(() => void writer.write(encoder.encode(" ")).catch(() => clearInterval(beat)), BEAT_MS);
  answer
    .then((response) => response.bytes())
    .finally(() => clearInterval(beat))
    .then((bytes) => Promise.all([writer.write(bytes), writer.close()]))
    .catch((error) => writer.abort(error).catch(() => {}));
  return new Response(readable, { headers: { "content-type": "application/json" } });
}
