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
    let { min, max, isWhole } = this;
    let count = 0;
    let sum = 0;
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number;
      if (!Number.isFinite(value)) {
        if (Number.isNaN(value)) this.missing++;
        else isWhole = false;
        continue;
      }
      count++;
      sum += value;
      if (value < min) min = value;
      if (value > max) max = value;
      if (isWhole && !Number.isInteger(value)) isWhole = false;
    }
    const mean = sum / count;
    let squares = 0;
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number;
      if (Number.isFinite(value)) squares += (value - mean) * (value - mean);
    }
    if (count > 0 && this.count > 0)
      squares += ((mean - this.sum / this.count) ** 2 * count * this.count) / (count + this.count);
    this.count += count;
    this.sum += sum;
    this.squares += squares;
    this.min = min;
    this.max = max;
    this.isWhole = isWhole;
    return this;
  }
}
