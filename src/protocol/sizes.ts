// Sizes and lengths of time, as people write and read them.

/** The bytes in a text such as `500MB` or `1.5 GiB`, or undefined if it is no size. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = ""] = text.toUpperCase().match(/^(\d+(?:\.\d+)?) ?([KMGT])I?B?$/) ?? [];
  return Math.round(Number(amount) * 1024 ** ("KMGT".indexOf(unit) + 1)) || undefined;
}

export function formatDuration(seconds: number): string {
  const [size, unit] = seconds >= 3600 ? [3600, "h"] : seconds >= 60 ? [60, "min"] : [1, "s"];
  return `${Number((seconds / size).toFixed(1))} ${unit}`;
}
