import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

/** Returns `port` if it is free, or any free one for 0. */
export async function claimPort(host: string, port: number, flag: string): Promise<number> {
  const server = createServer().listen(port, host);
  try {
    await once(server, "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE")
      throw new Error(`Port ${port} is in use. Stop the program that holds it, or choose another with ${flag}.`);
    throw new Error(`Cannot listen on ${host}:${port} (${message}). Check --host and ${flag}.`);
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

/** The URL at which this machine reaches a server that listens on `host`. */
export function localUrl(host: string, port: number): string {
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}
