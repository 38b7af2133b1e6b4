import { errorResultSchema } from "../protocol/errors.ts";
import { PRODUCT } from "../protocol/product.ts";
import type { ToolListing } from "../protocol/replies.ts";
import { jsonSchema } from "../tools/listing.ts";
import { tools } from "../tools/table.ts";

/** Routes that take a tool's arguments under a path of their own. */
const TOOL_ROUTES = { "/execute": "execute_python", "/analyze": "analyze_imports", "/reset": "reset_environment" };

const json = (schema: unknown) => ({ "application/json": { schema } });
const failure = { description: "An error that names its cause", content: json({ $ref: "#/components/schemas/Error" }) };
const running = {
  description: "Still running after 45 s: pass `job_id` to wait_job",
  content: json({ type: "object" }),
};
const nameInPath = (name: string, schema = { type: "string" }) => [{ name, in: "path", required: true, schema }];

function operation(operationId: string, summary: string, content: object, rest: object = {}) {
  return {
    operationId,
    summary,
    responses: { 200: { description: "The result", content }, default: failure },
    ...rest,
  };
}

function toolOperation({ name, title, description, inputSchema }: ToolListing, operationId = name) {
  const { input, output } = tools.get(name) ?? {};
  const result = json(output ? jsonSchema(output, "output") : { type: "object" });
  const base = operation(operationId, title ?? name, result, {
    description,
    requestBody: { content: json(input ? jsonSchema(input, "input") : inputSchema) },
  });
  return { ...base, responses: { ...base.responses, 202: running } };
}

const fields = (properties: object, required: string[] = []) => json({ type: "object", properties, required });
const [text, integer] = [{ type: "string" }, { type: "integer" }];

const TRANSFER_PATHS = {
  "/uploads": {
    post: operation(
      "begin_upload_route",
      "Begin or resume an upload in parts",
      fields({ upload_id: text, part_bytes: integer, received: { type: "array", items: integer } }),
      {
        description: "Without `sha256` it only checks that the upload would be allowed.",
        requestBody: { content: fields({ name: text, size: integer, sha256: text }, ["name", "size"]) },
      },
    ),
  },
  "/uploads/{id}/{part}": {
    put: operation("upload_part_route", "Send one part of part_bytes, numbered from 1", fields({ part: integer }), {
      parameters: [...nameInPath("id"), ...nameInPath("part", integer)],
      requestBody: { content: { "application/octet-stream": {} } },
    }),
  },
  "/uploads/{id}": {
    post: operation("finish_upload_route", "Finish an upload in parts", json({ type: "object" }), {
      parameters: nameInPath("id"),
      requestBody: { content: fields({ dataset_md: text }) },
    }),
  },
};

const inWorkspace = [...nameInPath("name"), ...nameInPath("path")];
const rawBytes = { "application/octet-stream": {} };

const WORKSPACE_FILE = {
  put: operation("put_file_route", "Put a file in a workspace", fields({ path: text, bytes: integer, url: text }), {
    description: "With `upload`, `offset` and `size` it sends one part, and a 202 says how much has been `received`.",
    parameters: [
      ...inWorkspace,
      ...Object.entries({ upload: text, offset: integer, size: integer }).map(([name, schema]) => ({
        name,
        in: "query",
        schema,
      })),
    ],
    requestBody: { content: rawBytes },
  }),
  get: operation("get_file_route", "Download a file, or a range of it", rawBytes, { parameters: inWorkspace }),
  delete: operation("delete_file_route", "Delete a file or folder", fields({ deleted: text }), {
    parameters: inWorkspace,
  }),
};

export function openApiDocument(origin: string, listings: ToolListing[]) {
  const ownPaths = Object.entries(TOOL_ROUTES).flatMap(([path, tool]) =>
    listings
      .filter(({ name }) => name === tool)
      .map((listing) => [path, { post: toolOperation(listing, `${path.slice(1)}_route`) }]),
  );
  const execute = { content: json(listings.find(({ name }) => name === "execute_python")?.inputSchema) };
  const file = { type: "string", format: "binary" };
  const upload = {
    content: {
      "multipart/form-data": {
        schema: { type: "object", required: ["train"], properties: { train: file, dataset_md: file } },
      },
    },
  };
  const object = json({ type: "object" });
  return {
    openapi: "3.1.0",
    info: { title: "Fermiac", version: PRODUCT.version },
    servers: [{ url: origin }],
    security: [{ key: [] }],
    components: {
      securitySchemes: { key: { type: "http", scheme: "bearer" } },
      schemas: { Error: jsonSchema(errorResultSchema, "output") },
    },
    paths: {
      ...Object.fromEntries(listings.map((listing) => [`/v1/tools/${listing.name}`, { post: toolOperation(listing) }])),
      ...Object.fromEntries(ownPaths),
      "/execute/stream": {
        post: operation(
          "execute_stream_route",
          "Run Python, with its output as events",
          { "text/event-stream": {} },
          { requestBody: execute },
        ),
      },
      "/libraries": { get: operation("libraries_route", "The auto-import aliases", object) },
      "/dataset/{name}": {
        post: operation("dataset_route", "Upload training rows", object, {
          parameters: nameInPath("name"),
          requestBody: upload,
        }),
      },
      ...TRANSFER_PATHS,
      "/v1/workspaces/{name}/files/{path}": WORKSPACE_FILE,
      "/train/{dataset}": {
        get: operation("train_route", "Download training rows", { "*/*": {} }, { parameters: nameInPath("dataset") }),
      },
      "/health": { get: operation("health_route", "Whether a node is ready", object, { security: [] }) },
    },
  };
}
