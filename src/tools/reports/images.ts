// The plots that a write-up shows are copied into it, since their links expire and its file must open offline.
import { Buffer } from "node:buffer";
import mime from "mime/lite";
import type { HubServices } from "../../hub/services.ts";
import type { ReportImage } from "../../hub/tables/reports.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { cutText, formatBytes } from "../../protocol/limits.ts";

const MOST_IMAGES = 20;
const IMAGE_BYTES = 1024 * 1024;
const NAMED_IMAGES = 5;

async function imageSources(markdown: string): Promise<string[]> {
  const { default: MarkdownIt } = await import("markdown-it");
  const inline = new MarkdownIt().parse(markdown, {}).flatMap(({ children }) => children ?? []);
  return [...new Set(inline.filter(({ type }) => type === "image").map((image) => String(image.attrGet("src"))))];
}

/** Copies an image from this server's storage, given its signed link. No other address is fetched. */
async function copyImage({ bucket, links }: HubServices, source: string): Promise<{ data: string } | { why: string }> {
  const token = URL.parse(source)?.pathname.match(/^\/files\/([^/]+)\//)?.[1];
  if (!token) return { why: "it is not a link to a plot on this server" };
  try {
    const key = links.verify("file", token);
    const type = mime.getType(key) ?? "";
    if (!/^image\/(png|jpeg|gif|webp)$/.test(type)) return { why: "it is not a PNG, JPEG, GIF or WebP image" };
    const object = await bucket.get(key, { range: { length: IMAGE_BYTES } });
    if (!object) return { why: "it has been deleted" };
    const bytes = await object.arrayBuffer();
    if (object.size > IMAGE_BYTES) return { why: `it is over ${formatBytes(IMAGE_BYTES)}` };
    return { data: `data:${type};base64,${Buffer.from(bytes).toString("base64")}` };
  } catch (error) {
    if (!(error instanceof FermiacError)) throw error;
    return { why: "its link has expired or was altered" };
  }
}

export async function copyImages(hub: HubServices, markdown: string) {
  const sources = await imageSources(markdown);
  if (sources.length > MOST_IMAGES) {
    const message = `The Markdown has ${sources.length} images, and a report can hold ${MOST_IMAGES}.`;
    throw new FermiacError("invalid_arguments", message, "Leave some out. The runs' own plots are added anyway.");
  }
  const images: ReportImage[] = [];
  const warnings: string[] = [];
  for (const source of sources) {
    const copy = await copyImage(hub, source);
    if ("data" in copy) images.push([source, copy.data]);
    else warnings.push(`The image ${cutText(source, 80)} is not shown: ${copy.why}.`);
  }
  return { images, warnings: warnings.slice(0, NAMED_IMAGES) };
}
