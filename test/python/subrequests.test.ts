import { once } from "node:events";
import { createParser } from "eventsource-parser";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { nodeHeaders } from "../../compute-node/src/link/hub-client.ts";
import { SECRETS, startLoneWorker } from "../access/lone-worker.ts";
import { connectAs } from "../support/product.ts";
import { post } from "./support.ts";

test("a stream delivers more events than a request may make subrequests", async () => {
  const worker = await startLoneWorker();
  const node = new WebSocket(`${worker.url}/node/connect`, { headers: nodeHeaders(SECRETS.NODE_KEY, "mock") });
  onTestFinished(() => {
    node.terminate();
    return worker.stop();
  });
  const send = (message) => node.send(JSON.stringify(message));
  await once(node, "open");
  const profile = {
    name: "mock",
    cores: 1,
    sandboxed: true,
    python: true,
    scores: true,
    launcher: "local",
    limits: {},
  };
  send({ type: "hello", boot: "1", stoppedBoot: null, profile, jobs: [] });
  expect(JSON.parse((await once(node, "message"))[0])).toEqual({ type: "welcome" });

  const { subrequests } = await worker.setFaults({});
  const lines = Array.from({ length: subrequests + 500 }, (_, n) => `${n} é\n`);
  node.on("message", (frame) => {
    const id = JSON.parse(frame).job?.id;
    if (!id) return;
    for (const output of lines) send({ type: "event", id, event: { name: "stdout", data: { output } } });
    send({ type: "done", id, outcome: { ok: true, value: { result: { execution_status: "success" }, kernel: "1" } } });
  });
  const events = [];
  const parser = createParser({ onEvent: ({ event, data }) => events.push(JSON.parse(data).output ?? event) });
  parser.feed(await (await post(connectAs(worker.url, SECRETS.OWNER_KEY), "/execute/stream", { code: "" })).text());
  expect(events).toEqual([...lines, "complete"]);
});
