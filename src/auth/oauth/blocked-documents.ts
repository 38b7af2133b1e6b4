// Bot protection on claude.ai answers some data centres with 403 when they fetch Claude's metadata document. The provider
// falls back on its last good copy only when the host is down, and takes no `fetch` of ours, so the global one is wrapped.
import { AsyncLocalStorage } from "node:async_hooks";

const isInProvider = new AsyncLocalStorage<true>();
const plainFetch = globalThis.fetch.bind(globalThis);

globalThis.fetch = async (...args) => {
  const response = await plainFetch(...args);
  return response.status === 403 && isInProvider.getStore() ? new Response(response.body, { status: 503 }) : response;
};

/** Within `work`, and nowhere else, a fetch that is answered with 403 looks like an outage. */
export const withBlocksAsOutages = <Value>(work: () => Value): Value => isInProvider.run(true, work);
