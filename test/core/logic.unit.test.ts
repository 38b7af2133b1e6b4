import { existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { evictCaches } from "../../compute-node/src/eviction.ts";
import { migrate } from "../../src/hub/tables/migrate.ts";
import { FermiacError } from "../../src/protocol/errors.ts";
import { byteLength } from "../../src/protocol/limits.ts";
import { hubMessageSchema, nodeMessageSchema, parseMessage } from "../../src/protocol/messages.ts";
import { shrink } from "../../src/protocol/trim.ts";
import { createLinks } from "../../src/storage/links.ts";
import { checkDepth, parseArguments } from "../../src/tools/arguments.ts";
import { tools, toolsets } from "../../src/tools/table.ts";
import { temporaryFolder } from "../support/product.ts";

fc.configureGlobal({ seed: 20, numRuns: 200 });

describe("arguments", () => {
  const config = z.strictObject({ chains: z.int().default(4), adapt_delta: z.number().optional() });
  const schema = z.strictObject({ code: z.string(), config: config.prefault({}), note: z.string().nullish() });
  const parse = (args) => parseArguments("fit", schema, args);

  test("an object may arrive as JSON text, and text stays text", () => {
    expect(parse({ code: "{}", config: '{"chains":2}' })).toEqual({ code: "{}", config: { chains: 2 } });
  });

  test("null stands for an argument left out, unless it is a value", () => {
    expect(parse({ code: "", config: null, note: null })).toEqual({ code: "", config: { chains: 4 }, note: null });
  });

  test.each([
    [{ code: "", config: { adapt_detla: 0.9 } }, "Unknown setting in config: adapt_detla. Did you mean adapt_delta?"],
    [{ cod: "" }, "code is missing. Unknown argument: cod. Did you mean code?"],
    [{ code: "", config: "{chains" }, "config is text but not JSON"],
    [{ code: "", config: { chains: 1.5 } }, "config.chains"],
    [[1], "The arguments"],
  ])("%j is refused with its cause", (args, message) => {
    expect(() => parse(args)).toThrow(message);
  });

  test("nesting is allowed to 64 levels", () => {
    const nested = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));
    expect(() => checkDepth(nested(64))).not.toThrow();
    expect(() => checkDepth(nested(65))).toThrow("64 levels");
  });

  test("any JSON, for any tool, is taken or refused with a user's error", async () => {
    for (const { name, input } of tools.values()) {
      const args = fc.dictionary(
        fc.constantFrom("other", ...Object.keys(input.shape ?? {})),
        fc.oneof(fc.jsonValue(), fc.json()),
      );
      const isHandled = (value) => {
        try {
          return typeof parseArguments(name, input, value) === "object";
        } catch (error) {
          return error instanceof FermiacError;
        }
      };
      await fc.assert(fc.property(args, isHandled), { numRuns: 60 });
    }
  });
});

test("a shrunk result fits, and a field that is not named as cut is whole", async () => {
  const field = fc.oneof(
    fc.jsonValue(),
    fc.string({ unit: "grapheme", size: "large" }),
    fc.array(fc.double(), { size: "large" }),
  );
  await fc.assert(
    fc.property(
      fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), field),
      fc.integer({ min: 50, max: 2000 }),
      (result, bytes) => {
        const { kept, cut } = shrink(result, bytes);
        expect(byteLength(JSON.stringify(kept))).toBeLessThanOrEqual(bytes);
        for (const name of Object.keys(result)) if (!cut.includes(name)) expect(kept[name]).toEqual(result[name]);
      },
    ),
  );
});

test("a link opens its own subject, and nothing once it is changed, repurposed or expired", async () => {
  const links = createLinks("secret");
  await fc.assert(
    fc.property(
      fc.string({ unit: "grapheme" }),
      fc.nat(),
      fc.string({ minLength: 1, maxLength: 1 }),
      (subject, place, character) => {
        const token = links.sign("file", subject);
        expect(links.verify("file", token)).toBe(subject);
        const at = place % token.length;
        fc.pre(token[at] !== character);
        expect(() => links.verify("file", token.slice(0, at) + character + token.slice(at + 1))).toThrow("not valid");
        expect(() => links.verify("report", token)).toThrow("not valid");
        expect(() => createLinks("another").verify("file", token)).toThrow("not valid");
        expect(() => links.verify("file", links.sign("file", subject, -2))).toThrow("expired");
      },
    ),
  );
});

test("any frame is a message of a known type or an error", async () => {
  const types = ["hello", "done", "progress", "event", "started", "job", "ack", "cancel"];
  const nearly = fc.record({
    type: fc.constantFrom(...types),
    id: fc.jsonValue(),
    outcome: fc.jsonValue(),
    job: fc.jsonValue(),
  });
  await fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json(), nearly.map(JSON.stringify)), (frame) => {
      for (const schema of [nodeMessageSchema, hubMessageSchema]) {
        const message = parseMessage(schema, frame);
        if (message instanceof Error) expect(message.message).toMatch(/^The message is/);
        else expect(types).toContain(message.type);
      }
    }),
  );
});

describe("migrations", () => {
  function storage() {
    const database = new DatabaseSync(":memory:");
    const exec = (query, ...values) => {
      const isScript = values.length === 0 && !query.startsWith("SELECT");
      const rows = isScript ? database.exec(query) : database.prepare(query).all(...values);
      return { toArray: () => rows };
    };
    return { sql: { exec }, transactionSync: (work) => work() };
  }
  const first = "CREATE TABLE notes (text TEXT)";

  test("stored rows survive a later version, and a later version is refused by an earlier one", () => {
    const stored = storage();
    migrate(stored, [{ name: "notes", migrations: [first] }]);
    stored.sql.exec("INSERT INTO notes VALUES (?)", "kept");
    const later = [{ name: "notes", migrations: [first, "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3"] }];
    migrate(stored, later);
    migrate(stored, later);
    expect(stored.sql.exec("SELECT * FROM notes").toArray()).toEqual([{ text: "kept", stars: 3 }]);
    expect(() => migrate(stored, [{ name: "notes", migrations: [first] }])).toThrow("a later Fermiac");
  });

  test("no two tables share a name", () => {
    const names = toolsets.flatMap(({ tables = [] }) => tables.map(({ name }) => name));
    expect(new Set(names).size).toBe(names.length);
  });
});

test("eviction takes the least recently used entries, and spares one in use", async () => {
  const root = temporaryFolder();
  const hoursOld = { oldest: 9, older: 5, old: 2, fresh: 0 };
  const pathOf = (name) => join(root, "owner/models", name);
  for (const [name, hours] of Object.entries(hoursOld)) {
    mkdirSync(pathOf(name), { recursive: true });
    writeFileSync(join(pathOf(name), "model"), Buffer.alloc(1_000_000, 1));
    utimesSync(pathOf(name), new Date(), new Date(Date.now() - hours * 3600_000));
  }
  const left = () => Object.keys(hoursOld).filter((name) => existsSync(pathOf(name)));
  await evictCaches(root, 2_500_000);
  expect(left()).toEqual(["old", "fresh"]);
  await evictCaches(root, 1);
  expect(left()).toEqual(["fresh"]);
  rmSync(root, { recursive: true });
});
