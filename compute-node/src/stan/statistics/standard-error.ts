export const sum = (values: Iterable<number>): number =>
  Iterator.from(values).reduce((total, value) => total + value, 0);

/**
 * The standard error of the sum of `values`, and how many units it rests on. Values of one unit, such as the rows of a
 * group, are not taken to be independent. It is null for a single unit.
 */
export function errorOfSum(values: Float64Array, unitOf?: ArrayLike<number>): { se: number | null; units: number } {
  const mean = sum(values) / values.length;
  const deviations = new Map<number, number>();
  for (const [at, value] of values.entries()) {
    const unit = unitOf?.[at] ?? at;
    deviations.set(unit, (deviations.get(unit) ?? 0) + value - mean);
  }
  const units = deviations.size;
  const squares = deviations.values().reduce((total, deviation) => total + deviation ** 2, 0);
  return { se: units > 1 ? Math.sqrt((squares * units) / (units - 1)) : null, units };
}
