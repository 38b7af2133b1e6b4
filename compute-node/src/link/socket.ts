// The socket that the node dials out, and dials again whenever it drops or goes silent.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import WebSocket from "ws";
import { FermiacError } from "../../../src/protocol/errors.ts";
import {
  CLOSE_REPLACED,
  HEARTBEAT,
  type HubMessage,
  hubMessageSchema,
  type NodeMessage,
  parseMessage,
} from "../../../src/protocol/messages.ts";
import { FirewallError, failureOf } from "./refusals.ts";

const FIRST_RETRY_MS = 20;
const SLOWEST_RETRY_MS = 3000;
/** A Worker that starts beside the node needs a moment, which is not worth a warning. */
const QUIET_MS = 10_000;

export interface SocketEvents {
  /** The first message of each connection. */
  greet(): Promise<NodeMessage>;
  receive(message: HubMessage): void;
}

/** The Worker's refusal of the key or the protocol, which no retry will change. */
const isFinal = (status: number): boolean => status === 401 || status === 409;

export function createSocket(url: string, headers: Record<string, string>, log: Logger) {
  /** Set from the Hub's welcome until the connection ends. */
  let welcomed: WebSocket | undefined;

  async function runConnection(events: SocketEvents, stopping: AbortSignal): Promise<void> {
    const socket = new WebSocket(new URL("/node/connect", url), {
      headers,
      handshakeTimeout: HEARTBEAT.everyMs,
      perMessageDeflate: false,
    });
    const failure = Promise.withResolvers<never>();
    let lastHeard = Date.now();
    const heartbeat = setInterval(() => {
      if (Date.now() - lastHeard > HEARTBEAT.silentMs) failure.reject(new Error("The Worker went silent."));
      else if (socket.readyState === WebSocket.OPEN) socket.send(HEARTBEAT.ping);
    }, HEARTBEAT.everyMs);
    socket.on("error", failure.reject);
    socket.on("unexpected-response", (_, response) => failureOf(response, isFinal).then(failure.reject));
    socket.on("open", () => events.greet().then((hello) => socket.send(JSON.stringify(hello)), failure.reject));
    socket.on("message", (data) => {
      lastHeard = Date.now();
      const frame = data.toString();
      if (frame === HEARTBEAT.pong) return;
      const message = parseMessage(hubMessageSchema, frame);
      if (message instanceof Error) return log.warn({ reason: message.message }, "message from the Worker refused");
      if (message.type === "welcome") welcomed = socket;
      events.receive(message);
    });
    try {
      const [code] = await Promise.race([once(socket, "close", { signal: stopping }), failure.promise]);
      if (code === CLOSE_REPLACED) {
        throw new FermiacError(
          "replaced",
          "Another process connected as this node.",
          "Give each node its own --state-dir.",
        );
      }
    } finally {
      clearInterval(heartbeat);
      socket.removeAllListeners("message").terminate();
    }
  }

  return {
    send: (message: NodeMessage): Promise<void> =>
      new Promise((resolve) => (welcomed ? welcomed.send(JSON.stringify(message), () => resolve()) : resolve())),

    /** Ends when `stopping` aborts, and throws if the Worker turns the node away. */
    async stayConnected(events: SocketEvents, stopping: AbortSignal): Promise<void> {
      let offlineSince = Date.now();
      let hasWarned = false;
      let hasConnected = false;
      while (!stopping.aborted) {
        const error = await runConnection(events, stopping).catch((thrown: Error) => thrown);
        hasConnected ||= welcomed !== undefined;
        // A node that has connected before keeps retrying past a firewall, since it holds jobs and workspaces. A new
        // one stops and reports the cause.
        const waitsOutBlock = error instanceof FirewallError && hasConnected;
        if (error instanceof FermiacError && !waitsOutBlock && !stopping.aborted) throw error;
        if (welcomed) [welcomed, offlineSince, hasWarned] = [undefined, Date.now(), false];
        const offlineMs = Date.now() - offlineSince;
        if (offlineMs > QUIET_MS && !hasWarned) {
          hasWarned = true;
          log.warn({ url, reason: error?.message }, "cannot reach the Worker; still trying");
        }
        await sleep(Math.min(FIRST_RETRY_MS + offlineMs / 20, SLOWEST_RETRY_MS));
      }
    },
  };
}
