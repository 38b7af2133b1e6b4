import type { Auth } from "./auth/auth.ts";
import type { Hub } from "./hub.ts";
import type { Settings } from "./settings.ts";
import type { SseStreams } from "./surfaces/sse-streams.ts";

export interface Env extends Settings {
  HUB: DurableObjectNamespace<Hub>;
  AUTH: DurableObjectNamespace<Auth>;
  SSE: DurableObjectNamespace<SseStreams>;
}
