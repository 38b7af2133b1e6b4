// Accepting jobs, choosing their nodes, and cancelling them.
import { cancelledError, FermiacError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { randomHex } from "../../protocol/names.ts";
import type { NodeNeeds, Nodes } from "../nodes.ts";
import type { HubServices, Jobs } from "../services.ts";
import { findJob, type JobRecord, latestJobs, savePayload } from "../tables/jobs.ts";
import { type ActiveJobs, newJob, unknownJob } from "./active-jobs.ts";

export const MOST_TRIES = 3;

export function sendJob(nodes: Nodes, job: JobRecord, args: unknown): void {
  const { id, user, tool, kind, durable, origin, memo, nodeId } = job;
  const lastTry = job.deaths === MOST_TRIES - 1;
  if (nodeId) nodes.send(nodeId, { type: "job", job: { id, user, tool, kind, durable, origin, memo }, args, lastTry });
}

export function leastLoadedNode(nodes: Nodes, activeJobs: ActiveJobs, needs: NodeNeeds): string | undefined {
  const online = nodes.online(needs);
  if (online.length < 2) return online[0]?.id;
  const jobs = activeJobs.unfinished();
  const loads = online.map(({ id, profile }) => ({
    id,
    load: (jobs.filter((job) => job.nodeId === id).length + 1) / profile.cores,
  }));
  return loads.sort((a, b) => a.load - b.load)[0]?.id;
}

function noNode(nodes: Nodes, { serves }: NodeNeeds): FermiacError {
  const reconnect = "Ask the operator to start it. Stored datasets, runs and history can still be read.";
  if (nodes.online().length === 0) return new FermiacError("no_node", "No compute node is online.", reconnect);
  if (nodes.online({ serves }).length > 0) {
    return new FermiacError("no_node", "The node that holds this workspace or data is offline.", reconnect);
  }
  if (serves === "stan")
    return new FermiacError("no_node", "No online node runs Stan.", "The operator started it with --no-stan.");
  return serves === "python"
    ? new FermiacError("no_node", "No online node runs Python.", "The operator started it with --no-python.")
    : new FermiacError(
        "no_node",
        "No online node serves held-out scores.",
        "A node started with --no-sandbox serves them only with --no-python.",
      );
}

export function createJobs(
  { sql, nodes, transaction }: Pick<HubServices, "sql" | "nodes" | "transaction">,
  activeJobs: ActiveJobs,
): Jobs {
  function chooseNode(needs: NodeNeeds = {}): string {
    const id = leastLoadedNode(nodes, activeJobs, needs);
    if (!id) throw noNode(nodes, needs);
    return id;
  }

  return {
    chooseNode,
    wait: activeJobs.wait,

    submit(
      caller,
      { kind, durable },
      args,
      { serves, among, memo = {}, joinKey, onAccept, waitForNode, usesRuns } = {},
    ) {
      // Durable and other jobs are counted separately, so that a full queue of fits leaves Python usable.
      const peers = activeJobs.unfinished().filter((job) => job.user === caller.user && job.durable === durable);
      const duplicate =
        durable && peers.find((job) => job.kind === kind && job.joinKey === joinKey && !job.cancelRequested);
      if (duplicate) return duplicate.id;
      if (peers.length >= LIMITS.queuedJobsPerUser) {
        const message = `You have reached the limit of ${LIMITS.queuedJobsPerUser} queued jobs.`;
        throw new FermiacError("too_many_jobs", message, "Wait for some to end, or stop some with cancel_job.");
      }
      const needs = { serves, among };
      const nodeId = waitForNode ? (leastLoadedNode(nodes, activeJobs, needs) ?? null) : chooseNode(needs);
      const job = newJob(
        { ...caller, id: `job_${randomHex(16)}`, kind, durable, memo },
        { needs, nodeId, joinKey: joinKey ?? null, usesRuns },
      );
      if (durable) {
        transaction(() => {
          onAccept?.(job.id);
          activeJobs.save(job);
          savePayload(sql, job.id, args);
        });
      }
      activeJobs.add(job);
      sendJob(nodes, job, args);
      return job.id;
    },

    cancel(user, id) {
      const job = activeJobs.get(id);
      if ((job ?? findJob(sql, id))?.user !== user) throw unknownJob(id);
      if (!job) return false;
      job.cancelRequested = true;
      activeJobs.save(job);
      // An online node reports what the job had done by then. An offline one is told when it returns.
      const [node] = nodes.online({ among: [job.nodeId ?? ""] });
      if (node) nodes.send(node.id, { type: "cancel", id });
      else activeJobs.end(job, { ok: false, error: cancelledError().toResult() });
      return true;
    },

    fail(job, error) {
      if (job.nodeId) nodes.send(job.nodeId, { type: "cancel", id: job.id });
      activeJobs.end(job, { ok: false, error: error.toResult() });
    },

    list(user, most) {
      const running = activeJobs.unfinished().filter((job) => job.user === user);
      const ended = latestJobs(sql, user, most).filter((job) => job.endedAt !== null);
      return [...running.reverse(), ...ended].slice(0, Math.max(most, running.length));
    },
  };
}
