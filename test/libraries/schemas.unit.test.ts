import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { builtInListings } from "../../src/tools/listing.ts";
import { portableSchema } from "../../src/tools/schemas/portable.ts";
import { fromStrict, strictSchema } from "../../src/tools/schemas/strict.ts";

/** As they are sent, with no undefined values. */
const sent = (schema) => JSON.parse(JSON.stringify(schema));
const partsOf = (schema) => [
  schema,
  ...[schema.items ?? [], schema.anyOf ?? [], Object.values(schema.properties ?? {})].flat().flatMap(partsOf),
];

const ODD = portableSchema({
  type: "object",
  properties: {
    anything: { description: "Any value." },
    choice: { enum: ["a", 1, null] },
    fixed: { const: 3 },
    pair: { type: "array", prefixItems: [{ type: "integer" }, { type: "string" }], minItems: 2, maxItems: 2 },
    positive: { type: "number", exclusiveMinimum: 0 },
    records: { type: "array", items: { type: "object", properties: { inner: {} }, required: ["inner"] } },
    table: { oneOf: [{ type: "object", propertyNames: { maxLength: 3 } }, { type: "array" }] },
  },
  required: ["anything"],
});

test("keywords that some client refuses are rewritten, and nothing valid is lost", async () => {
  expect(sent(ODD).properties).toMatchObject({
    choice: { anyOf: [{ type: "string", enum: ["a"] }, { type: "integer", enum: [1] }, { type: "null" }] },
    fixed: { type: "integer", enum: [3] },
    pair: { items: { anyOf: [{ type: "integer" }, { type: "string" }] } },
    positive: { minimum: 0 },
    table: { anyOf: [{ additionalProperties: {} }, { items: {} }] },
  });
  const everything = JSON.stringify([ODD, builtInListings()]);
  expect(everything).not.toMatch(
    /"(oneOf|const|prefixItems|propertyNames|exclusiveM\w+|\$ref)":|"additionalProperties":(true|false)/,
  );
  const validator = z.fromJSONSchema(sent(ODD));
  await fc.assert(
    fc.property(fc.jsonValue(), (anything) => validator.safeParse({ anything }).success),
    { seed: 1 },
  );
});

test("a strict schema is typed throughout, closed, and requires every property", () => {
  const schemas = [ODD, ...builtInListings().map(({ inputSchema }) => inputSchema)];
  for (const part of schemas.map(strictSchema).map(sent).flatMap(partsOf)) {
    const { type, anyOf, items, properties, required, additionalProperties, enum: _, description: __, ...rest } = part;
    expect([typeof type, Boolean(items), rest]).toEqual([anyOf ? "undefined" : "string", type === "array", {}]);
    if (type === "object") expect([required, additionalProperties]).toEqual([Object.keys(properties), false]);
  }
});

test("any value arrives through a strict schema as it was meant", async () => {
  const validator = z.fromJSONSchema(sent(strictSchema(ODD)));
  const unwanted = { choice: null, fixed: null, pair: null, positive: null, table: null };
  const check = (value) => {
    const text = JSON.stringify(value);
    const given = validator.parse({ ...unwanted, anything: text, records: [{ inner: text }] });
    expect(fromStrict(given, ODD)).toEqual({ ...unwanted, anything: sent(value), records: [{ inner: sent(value) }] });
  };
  await fc.assert(fc.property(fc.jsonValue(), check), { seed: 1 });
});
