import { once } from "node:events";
import { createServer } from "node:net";

/**
 * A port is bound a second or so after it is chosen. Meanwhile the system could give one of its own range (from 32768)
 * to another program, so ports are chosen below that, and by process id, which keeps two instances apart.
 */
const CHOICES = { first: 12_000, count: 20_000, stride: 7919 };
const MOST_TRIES = 100;
let triesMade = 0;

async function isFree(host: string, port: number, flag: string): Promise<boolean> {
  const server = createServer().listen(port, host);
  try {
    await once(server, "listening");
    return true;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE") return false;
    throw new Error(`Cannot listen on ${host}:${port} (${message}). Check --host and ${flag}.`);
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

/** Returns `port` if it is free, or any free one for 0. */
export async function claimPort(host: string, port: number, flag: string): Promise<number> {
  if (port !== 0) {
    if (await isFree(host, port, flag)) return port;
    throw new Error(`Port ${port} is in use. Stop the program that holds it, or choose another with ${flag}.`);
  }
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const choice = CHOICES.first + ((process.pid + CHOICES.stride * triesMade++) % CHOICES.count);
    if (await isFree(host, choice, flag)) return choice;
  }
  throw new Error(`No free port was found. Choose one with ${flag}.`);
}

/** The URL at which this machine reaches a server that listens on `host`. */
export function localUrl(host: string, port: number): string {
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}
