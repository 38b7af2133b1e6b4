// What the npm package exports.
import { type CallOptions, FermiacClient } from "./client.ts";
import type { Tools } from "./tools.ts";

export { CallError, type CallOptions } from "./client.ts";
export { getFile, putFile } from "./files.ts";
export type { Tools } from "./tools.ts";
export { uploadDataset } from "./upload.ts";

/** A library's functions are tools too, and only the server knows their shapes. */
type Shape<Name extends string> = Name extends keyof Tools
  ? Tools[Name]
  : { input: object; output: Record<string, unknown> };

/** The client, with the arguments and result of each built-in tool typed. */
export class Fermiac extends FermiacClient {
  override call<Name extends keyof Tools | (string & {})>(
    tool: Name,
    args?: Shape<Name>["input"],
    options?: CallOptions,
  ): Promise<Shape<Name>["output"] & Record<string, unknown>> {
    return super.call(tool, args, options) as Promise<Shape<Name>["output"] & Record<string, unknown>>;
  }
}
