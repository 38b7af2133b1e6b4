import { DurableObject } from "cloudflare:workers";
import { writeEvents } from "./hub/event-stream.ts";
import { createActiveJobs } from "./hub/jobs/active-jobs.ts";
import { createJobs } from "./hub/jobs/dispatch.ts";
import { createRecovery } from "./hub/jobs/recovery.ts";
import { createReceiver } from "./hub/node-messages.ts";
import { createNodes, KEY_ID_HEADER, type SocketState, stateOf } from "./hub/nodes.ts";
import { createRelays, RELAY_PATH } from "./hub/relays.ts";
import type { HubServices, Listener } from "./hub/services.ts";
import { noteNodeKey, retireNodesOfKey } from "./hub/tables/datasets.ts";
import { migrate } from "./hub/tables/migrate.ts";
import { endSharesWith } from "./hub/tables/shares.ts";
import { logDefect } from "./log.ts";
import { FermiacError, toErrorResult } from "./protocol/errors.ts";
import { CALL_WAIT_MS } from "./protocol/limits.ts";
import { CLOSE_REPLACED, HEARTBEAT, NODE_HEADER, type Outcome } from "./protocol/messages.ts";
import { type Settings, uploadOrigin } from "./settings.ts";
import { createLinks } from "./storage/links.ts";
import { deleteExpiredFiles } from "./storage/objects.ts";
import { retryingBucket } from "./storage/retrying-bucket.ts";
import { hiddenTools } from "./tools/availability.ts";
import { sweepEveryone } from "./tools/datasets/sweep.ts";
import { type CallRequest, createInvoker } from "./tools/invoke.ts";
import { exposedTools, toolsets } from "./tools/table.ts";

/** Longer than the 10 s of quiet after which a Durable Object hibernates. */
const SWEEP_MS = 15_000;
const IDLE_SWEEP_MS = 24 * 3600_000;

/** Holds the node sockets and every table. Its methods answer in JSON text, which crosses RPC fastest. */
export class Hub extends DurableObject<Settings> {
  readonly #services: HubServices;
  readonly #activeJobs;
  readonly #recovery;
  readonly #receive;
  readonly #invoker;
  #sweepDue = 0;

  constructor(state: DurableObjectState, settings: Settings) {
    super(state, settings);
    migrate(
      state.storage,
      toolsets.flatMap(({ tables }) => tables ?? []),
    );
    state.setWebSocketAutoResponse(new WebSocketRequestResponsePair(HEARTBEAT.ping, HEARTBEAT.pong));
    const base = {
      sql: state.storage.sql,
      transaction: <Value>(work: () => Value) => state.storage.transactionSync(work),
      bucket: retryingBucket(settings.BUCKET),
      links: createLinks(settings.LINK_SECRET),
      nodes: createNodes(state),
      relays: createRelays(),
      callWaitMs: Number(settings.CALL_WAIT_SECONDS) * 1000 || CALL_WAIT_MS,
      uploadOrigin: (origin: string) => uploadOrigin(settings, origin),
    };
    const hooks = toolsets.flatMap(({ jobEnds }) => jobEnds ?? []);
    this.#activeJobs = createActiveJobs(
      base.sql,
      () => this.#services,
      hooks,
      () => this.#scheduleSweep(),
    );
    this.#services = { ...base, jobs: createJobs(base, this.#activeJobs) };
    this.#recovery = createRecovery(base, this.#activeJobs);
    this.#receive = createReceiver(base.nodes, this.#activeJobs, this.#recovery);
    this.#invoker = createInvoker(this.#services);
  }

  #scheduleSweep(): void {
    if (this.#sweepDue > Date.now()) return;
    this.#sweepDue = Date.now() + SWEEP_MS;
    void this.ctx.storage.setAlarm(this.#sweepDue);
  }

  override async alarm(): Promise<void> {
    this.#sweepDue = 0;
    this.#recovery.sweep();
    const isBusy = this.#activeJobs.unfinished().length > 0;
    if (isBusy) this.#scheduleSweep();
    else void this.ctx.storage.setAlarm(Date.now() + IDLE_SWEEP_MS);
    if (await deleteExpiredFiles(this.#services.bucket)) this.#scheduleSweep();
    if (!isBusy) await sweepEveryone(this.#services);
  }

  async invoke(request: CallRequest, onProgress?: Listener["onProgress"], events?: WritableStream): Promise<string> {
    using writer = events && writeEvents(events);
    return await this.#invoker.invoke(request, { onProgress, onEvent: writer?.write });
  }

  requestClosed(requestId: string): void {
    this.#invoker.requestClosed(requestId);
  }

  cancelCall(user: string, callId: string): void {
    this.#invoker.cancelCall(user, callId);
  }

  /** The tools that the online nodes add, and the names of the built-in ones that none of them serves. */
  toolChanges(): string {
    const added = exposedTools(this.#services).map(({ listing }) => listing);
    return JSON.stringify({ added, hidden: hiddenTools(this.#services) });
  }

  countNodes(): number {
    return this.#services.nodes.online().length;
  }

  async answer(nodeId: string, name: string, params: unknown): Promise<string> {
    const answerer = toolsets.flatMap(({ answers }) => answers ?? []).find((each) => each.name === name);
    try {
      if (!answerer) throw new FermiacError("not_found", `The Hub has no question ${name}.`, "Upgrade the Worker.");
      return JSON.stringify({
        ok: true,
        value: await answerer.answer(params, this.#services, nodeId),
      } satisfies Outcome);
    } catch (error) {
      return JSON.stringify({ ok: false, error: toErrorResult(error, logDefect) } satisfies Outcome);
    }
  }

  /** Takes one end of a relay, or the socket of a node that the Worker has let in. */
  override fetch(request: Request): Response | Promise<Response> {
    if (new URL(request.url).pathname.startsWith(RELAY_PATH)) return this.#services.relays.serve(request);
    const id = request.headers.get(NODE_HEADER) ?? "";
    for (const old of this.ctx.getWebSockets(id)) old.close(CLOSE_REPLACED, "Another process connected as this node.");
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server, [id]);
    const keyId = request.headers.get(KEY_ID_HEADER) ?? "";
    noteNodeKey(this.ctx.storage.sql, id, keyId);
    server.serializeAttachment({ id, keyId, connectedAt: Date.now() } satisfies SocketState);
    this.#scheduleSweep();
    return new Response(null, { status: 101, webSocket: client });
  }

  endSharesWith(reader: string): void {
    endSharesWith(this.ctx.storage.sql, reader);
  }

  disconnectKey(keyId: string): void {
    retireNodesOfKey(this.ctx.storage.sql, keyId);
    for (const socket of this.ctx.getWebSockets()) {
      if (stateOf(socket).keyId === keyId) socket.close(1008, "The node's key was revoked.");
    }
  }

  override webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): void {
    if (socket.readyState === WebSocket.OPEN) this.#receive(socket, frame);
  }

  override webSocketClose(): void {
    this.#recovery.sweep();
  }
}
