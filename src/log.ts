/** One JSON line. `fields` never hold a key, a label or user code. */
export function logWarning(event: string, fields: Record<string, unknown> = {}): void {
  console.warn(JSON.stringify({ level: "warn", event, ...fields }));
}

export function logDefect(error: unknown): void {
  console.error(
    JSON.stringify({ level: "error", event: "defect", error: error instanceof Error ? error.stack : String(error) }),
  );
}
