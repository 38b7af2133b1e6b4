import { FermiacError } from "../protocol/errors.ts";

/** What the runtime adds to an error from a call to a Durable Object. */
interface DurableObjectError extends Error {
  /** The object's own code threw it. */
  remote?: boolean;
  overloaded?: boolean;
  retryable?: boolean;
  durableObjectReset?: boolean;
}

/** Cloudflare tells of a plan's limits only in words. */
const PLAN_LIMIT = /^(Too many (subrequests|API requests)|Exceeded allowed .* free tier)/;

const MAY_HAVE_STARTED = "The work may have started: look for it with list_jobs before you repeat the call.";
const interrupted = () => new FermiacError("interrupted", "The server restarted during this call.", MAY_HAVE_STARTED);

/** The error to show for a failure of Cloudflare's own, or undefined if `thrown` is something else. */
export function platformError(thrown: unknown): FermiacError | undefined {
  const { overloaded, retryable, durableObjectReset, message } = thrown as DurableObjectError;
  if (overloaded) {
    const hint = "Do not repeat the call at once, which would add to the load. Wait a minute, then see list_jobs.";
    return new FermiacError("overloaded", "The server has more calls than it can take.", hint);
  }
  if (PLAN_LIMIT.test(message)) {
    const hint = "The operator can raise it with the Workers Paid plan. Daily limits start anew at 00:00 UTC.";
    return new FermiacError("plan_limit", `The server reached a limit of its Cloudflare plan: ${message}`, hint);
  }
  return retryable || durableObjectReset ? interrupted() : undefined;
}

/** The error to show when a call to the Hub throws. */
export function hubCallError(thrown: unknown): FermiacError {
  const defect = () => new FermiacError("internal_error", "Fermiac failed on its side.", MAY_HAVE_STARTED);
  return platformError(thrown) ?? ((thrown as DurableObjectError).remote ? defect() : interrupted());
}
