// Processes started ahead of need, so that a call does not wait for one to load.

export interface WarmPoolOptions<Item> {
  size: number;
  start(): Item | Promise<Item>;
  isAlive(item: Item): boolean;
  stop(item: Item): unknown;
  /** Awaited before each start, to keep it out of the way of other work. */
  beforeStart?(): Promise<unknown>;
}

export interface WarmPool<Item> {
  /** Starts spares in the background, one after another, until there are `size`. */
  fill(): void;
  /** A live spare, or nothing. The pool does not replace it until the next `fill`. */
  take(): Promise<Item | undefined>;
  /** Stops the spares, and starts no more. */
  close(): Promise<void>;
}

export function createWarmPool<Item>({
  size,
  start,
  isAlive,
  stop,
  beforeStart,
}: WarmPoolOptions<Item>): WarmPool<Item> {
  /** A spare that failed to start is `undefined`. The caller then starts its own process, and gets the error there. */
  const spares: Promise<Item | undefined>[] = [];
  let isFilling = false;
  let isClosed = false;

  async function fill(): Promise<void> {
    isFilling = true;
    while (spares.length < size) {
      await beforeStart?.();
      if (isClosed) break;
      const spare = (async () => start())().catch(() => undefined);
      spares.push(spare);
      await spare;
    }
    isFilling = false;
  }

  async function take(): Promise<Item | undefined> {
    for (let next = spares.shift(); next; next = spares.shift()) {
      const item = await next;
      if (item === undefined) continue;
      if (isAlive(item)) return item;
      await stop(item);
    }
    return undefined;
  }

  return {
    fill: () => void (isFilling || fill()),
    take,
    async close() {
      isClosed = true;
      const items = await Promise.all(spares.splice(0));
      await Promise.all(items.map((item) => item !== undefined && stop(item)));
    },
  };
}
