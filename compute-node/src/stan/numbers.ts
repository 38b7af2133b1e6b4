/** The whole numbers from `from` up to, but not including, `to`. */
export const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, at) => from + at);

export const allRows = (count: number): Int32Array => new Int32Array(count).map((_, row) => row);

export const bytesOf = ({ buffer, byteOffset, byteLength }: Float64Array): Buffer =>
  Buffer.from(buffer, byteOffset, byteLength);

/** It copies the bytes, since a `Buffer` need not be aligned for doubles. */
export const doublesOf = (bytes: Uint8Array): Float64Array => new Float64Array(new Uint8Array(bytes).buffer);
