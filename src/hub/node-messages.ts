import { logWarning } from "../log.ts";
import { type NodeMessage, nodeMessageSchema, parseMessage } from "../protocol/messages.ts";
import type { ActiveJobs } from "./jobs/active-jobs.ts";
import type { createRecovery } from "./jobs/recovery.ts";
import { type Nodes, stateOf } from "./nodes.ts";

type JobReport = Exclude<NodeMessage, { type: "hello" }>;

/** Ignores a failed delivery: the listener's request may have ended, which must not cancel the job. */
const notify = (delivery: unknown): void => void Promise.resolve(delivery).catch(() => {});

export function createReceiver(nodes: Nodes, activeJobs: ActiveJobs, recovery: ReturnType<typeof createRecovery>) {
  function takeReport(report: JobReport, nodeId: string, boot: string): void {
    const job = activeJobs.get(report.id);
    if (!job) return;
    const isAssigned = job.nodeId === nodeId;
    if (report.type === "done") {
      // A job that was moved may still succeed on its first node. The first result wins, and the other run stops.
      if (!isAssigned && !(job.durable && report.outcome.ok)) return;
      activeJobs.end(Object.assign(job, { nodeId }), report.outcome);
      for (const other of job.durable ? nodes.online() : []) {
        if (other.id !== nodeId) nodes.send(other.id, { type: "cancel", id: job.id });
      }
    } else if (!isAssigned) {
      return;
    } else if (report.type === "started") {
      activeJobs.save(Object.assign(job, { startedBoot: boot, progress: { stage: "started" } }));
    } else if (report.type === "progress") {
      job.progress = report.progress;
      for (const listener of activeJobs.listeners(job.id)) notify(listener.onProgress?.(report.progress));
    } else {
      for (const listener of activeJobs.listeners(job.id)) notify(listener.onEvent?.(report.event));
    }
  }

  return (socket: WebSocket, frame: string | ArrayBuffer): void => {
    const state = stateOf(socket);
    const refuse = (reason: string) => {
      logWarning("node_message_refused", { node: state.id, reason });
      nodes.send(state.id, { type: "refused", reason });
    };
    const message =
      typeof frame === "string" ? parseMessage(nodeMessageSchema, frame) : new Error("The message is not text.");
    if (message instanceof Error) {
      refuse(message.message);
    } else if (message.type === "hello") {
      socket.serializeAttachment({ ...state, boot: message.boot, profile: message.profile });
      nodes.send(state.id, { type: "welcome" });
      recovery.reconcile(state.id, message);
    } else if (!state.boot) {
      refuse("A node says hello first.");
    } else {
      takeReport(message, state.id, state.boot);
      if (message.type === "done") nodes.send(state.id, { type: "ack", id: message.id });
    }
  };
}
