// A module put around the Worker, which fails as Cloudflare does and Miniflare does not. The texts are Cloudflare's.
export const WITH_FAULTS = `
import worker, { Hub as RealHub } from "./index.js";
export * from "./index.js";

// The Durable Objects share the Worker's isolate, and so its clock and these faults.
const realNow = Date.now;
const faults = { aheadMs: 0, r2: {}, hub: null, hubCalls: 0, subrequests: 1000 };
Date.now = () => realNow() + faults.aheadMs;
// workerd keeps the real time for pings and alarms, so those are converted.
const moves = [];
const shifted = (time) => moves.reduce((sum, { at, aheadMs }) => sum + (at < time ? aheadMs : 0), time);
function shiftClockOf(state) {
  const [lastPing, setAlarm] = [state.getWebSocketAutoResponseTimestamp, state.storage.setAlarm];
  state.getWebSocketAutoResponseTimestamp = (socket) => {
    const time = lastPing.call(state, socket);
    return time && new Date(shifted(time.getTime()));
  };
  state.storage.setAlarm = (time) => setAlarm.call(state.storage, time - faults.aheadMs);
}
export const Faults = {
  async fetch(request) {
    const { aheadMs = 0, ...changes } = await request.json();
    moves.push({ at: realNow(), aheadMs });
    return Response.json(Object.assign(faults, changes, { aheadMs: faults.aheadMs + aheadMs }));
  },
};

const R2_ERRORS = {
  10001: "We encountered an internal error. Please try again.",
  10043: "Please look at https://www.cloudflarestatus.com for issues or contact customer support.",
  10058: "Reduce your concurrent request rate for the same object.",
  10012: "Your metadata headers exceed the maximum allowed metadata size.",
};

// faults.r2 lists, for each method, the codes that its next calls fail with. They fail after doing their work.
const faulty = (target, count) => new Proxy(target, {
  get(_, name) {
    if (typeof target[name] !== "function") return target[name];
    if (name === "resumeMultipartUpload") return (...args) => faulty(target[name](...args), count);
    return async (...args) => {
      count();
      const result = await target[name](...args);
      const code = faults.r2[name]?.shift();
      if (code) throw new Error(name + ": " + R2_ERRORS[code] + " (" + code + ")");
      return name === "createMultipartUpload" ? faulty(result, count) : result;
    };
  },
});

export class Hub extends RealHub {
  constructor(state, env) {
    shiftClockOf(state);
    super(state, { ...env, BUCKET: faulty(env.BUCKET, () => {}) });
  }

  // A call of one of the Worker's callbacks is a subrequest too.
  invoke(...args) {
    let made = 0;
    const limited = (callback) => async (...values) => {
      if (++made > faults.subrequests) throw new Error("Too many subrequests.");
      return callback(...values);
    };
    return super.invoke(...args.map((arg) => (typeof arg === "function" ? limited(arg) : arg)));
  }
}

export default {
  fetch(request, env, context) {
    let made = 0;
    const count = () => {
      if (++made > faults.subrequests) throw new Error("Too many API requests by single worker invocation.");
    };
    const fail = async () => {
      faults.hubCalls += 1;
      throw Object.assign(new Error(), faults.hub);
    };
    const HUB = faults.hub ? { getByName: () => new Proxy({}, { get: () => fail }) } : env.HUB;
    return worker.fetch(request, { ...env, HUB, BUCKET: faulty(env.BUCKET, count) }, context);
  },
};
`;
