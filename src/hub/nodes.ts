import { HEARTBEAT, type HubMessage, type NodeProfile } from "../protocol/messages.ts";

export interface NodeNeeds {
  serves?: "python" | "stan" | "scores";
  /** The ids of the only nodes that will do. */
  among?: string[];
}

export interface OnlineNode {
  id: string;
  /** An id that is new at each start of the node's process. */
  boot: string;
  profile: NodeProfile;
}

/** Kept on the socket, so that it outlives hibernation. `boot` and `profile` arrive with the node's hello. */
export interface SocketState extends Partial<OnlineNode> {
  id: string;
  keyId: string;
  connectedAt: number;
}

/** How the Worker tells the Hub which key a node came in with. */
export const KEY_ID_HEADER = "fermiac-key-id";

export const stateOf = (socket: WebSocket): SocketState => socket.deserializeAttachment();

export type Nodes = ReturnType<typeof createNodes>;

export function createNodes(state: DurableObjectState) {
  function isResponsive(socket: WebSocket, { connectedAt }: SocketState): boolean {
    const lastPing = state.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? connectedAt;
    return socket.readyState === WebSocket.OPEN && Date.now() - lastPing < HEARTBEAT.silentMs;
  }

  return {
    /** The nodes that are ready for work and meet `needs`. */
    online({ serves, among }: NodeNeeds = {}): OnlineNode[] {
      return state.getWebSockets().flatMap((socket) => {
        const attached = stateOf(socket);
        const { id, boot, profile } = attached;
        if (!boot || !profile || !isResponsive(socket, attached)) return [];
        return (!serves || profile[serves]) && (!among || among.includes(id)) ? [{ id, boot, profile }] : [];
      });
    },

    /** Drops the message if the node is offline. Its jobs are reconciled when it reconnects. */
    send(nodeId: string, message: HubMessage): void {
      const socket = state.getWebSockets(nodeId).find(({ readyState }) => readyState === WebSocket.OPEN);
      socket?.send(JSON.stringify(message));
    },
  };
}
