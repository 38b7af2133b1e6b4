// Each loop is a function of its own. V8 compiles a long loop while it first runs, knowing nothing of the code below it, and
// would fall back to its interpreter there on every call.

/** Fills in all but `squares`. */
function tally(values: Float64Array, into: Moments): void {
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number;
    if (Number.isNaN(value)) into.missing++;
    else if (!Number.isInteger(value)) into.isWhole = false;
    if (!Number.isFinite(value)) continue;
    into.count++;
    into.sum += value;
    if (value < into.min) into.min = value;
    if (value > into.max) into.max = value;
  }
}

function squaresAbout(values: Float64Array, mean: number): number {
  let squares = 0;
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number;
    if (Number.isFinite(value)) squares += (value - mean) * (value - mean);
  }
  return squares;
}

/** Running statistics of the finite values among those added. */
export class Moments {
  count = 0;
  missing = 0;
  sum = 0;
  /** The sum of squared distances from the mean. */
  squares = 0;
  min = Infinity;
  max = -Infinity;
  isWhole = true;

  /** Takes the values' own mean first and then merges, which keeps the variance exact far from zero. */
  add(values: Float64Array): this {
    const own = new Moments();
    tally(values, own);
    const { count, sum } = own;
    let squares = squaresAbout(values, sum / count);
    if (count > 0 && this.count > 0)
      squares += ((sum / count - this.sum / this.count) ** 2 * count * this.count) / (count + this.count);
    this.count += count;
    this.missing += own.missing;
    this.sum += sum;
    this.squares += squares;
    this.min = Math.min(this.min, own.min);
    this.max = Math.max(this.max, own.max);
    this.isWhole &&= own.isWhole;
    return this;
  }
}
