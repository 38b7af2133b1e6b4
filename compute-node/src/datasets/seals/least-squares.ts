// Least squares by Gram-Schmidt, for small problems in which an exact fit is what matters.

/** A predictor of which less than this share is new adds nothing. */
const DEPENDENT = 1e-9;

const dot = (a: Float64Array, b: Float64Array): number => {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] as number) * (b[at] as number);
  return total;
};

function subtract(from: Float64Array, times: number, other: Float64Array): void {
  for (let at = 0; at < from.length; at++) from[at] = (from[at] as number) - times * (other[at] as number);
}

function centred(values: Float64Array): Float64Array {
  const mean = values.reduce((total, value) => total + value, 0) / values.length;
  return values.map((value) => value - mean);
}

const normOf = (values: Float64Array): number => Math.sqrt(dot(values, values));
export const sdOf = (values: Float64Array): number => normOf(centred(values)) / Math.sqrt(values.length - 1);

export interface Fit {
  /** One for each predictor. The intercept is left out. */
  slopes: Float64Array;
  residualSd: number;
}

/** Factors the predictors once, to fit any number of targets to them. */
export function createRegression(predictors: Float64Array[]): (target: Float64Array) => Fit {
  /** Orthonormal directions, each with the weights that make it from the predictors. */
  const basis: { direction: Float64Array; weights: Float64Array }[] = [];

  function project(values: Float64Array) {
    const [residuals, slopes] = [centred(values), new Float64Array(predictors.length)];
    for (const { direction, weights } of basis) {
      const share = dot(residuals, direction);
      subtract(residuals, share, direction);
      subtract(slopes, -share, weights);
    }
    return { residuals, slopes };
  }

  for (const [index, predictor] of predictors.entries()) {
    const { residuals, slopes } = project(predictor);
    const norm = normOf(residuals);
    if (!(norm > DEPENDENT * normOf(predictor))) continue;
    slopes[index] = -1;
    basis.push({ direction: residuals.map((value) => value / norm), weights: slopes.map((slope) => -slope / norm) });
  }
  return (target) => {
    const { residuals, slopes } = project(target);
    return { slopes, residualSd: normOf(residuals) / Math.sqrt(target.length - basis.length - 1) };
  };
}
