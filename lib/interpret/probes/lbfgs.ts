/** The two parts of L-BFGS that know nothing of probes (Nocedal and Wright, Numerical Optimization, 7.2). */

const MEMORY = 6;

/** For one type of array only, which V8 runs several times faster than the general one in stats. */
export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** Gives `a + factor × b`. */
export function plus(a: Float64Array, b: Float64Array, factor: number): Float64Array {
  const sum = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) sum[i] = a[i] + factor * b[i];
  return sum;
}

function addTo(a: Float64Array, b: Float64Array, factor: number): void {
  for (let i = 0; i < a.length; i++) a[i] += factor * b[i];
}

/** A function to call with each point and its gradient in turn. It gives the direction to search next. */
export function descent(): (point: Float64Array, gradient: Float64Array) => Float64Array {
  const history: { step: Float64Array; change: Float64Array; curvature: number }[] = [];
  let last: { point: Float64Array; gradient: Float64Array } | undefined;
  return (point, gradient) => {
    if (last) {
      const [step, change] = [plus(point, last.point, -1), plus(gradient, last.gradient, -1)];
      const curvature = dot(step, change);
      if (curvature > 0) history.unshift({ step, change, curvature });
      history.splice(MEMORY);
    }
    last = { point, gradient };

    const direction = plus(gradient, gradient, -2);
    const shares = history.map(({ step, change, curvature }) => {
      const share = dot(step, direction) / curvature;
      addTo(direction, change, -share);
      return share;
    });
    const [newest] = history;
    const scale = newest ? newest.curvature / dot(newest.change, newest.change) : 1e-3;
    for (let i = 0; i < direction.length; i++) direction[i] *= scale;
    for (let i = history.length - 1; i >= 0; i--) {
      const { step, change, curvature } = history[i];
      addTo(direction, step, shares[i] - dot(change, direction) / curvature);
    }
    return direction;
  };
}

/**
 * How far to go along a line: where a convex function's slope, `atStart` at 0, is about zero. It uses slopes
 * alone, since near the optimum rounding hides differences in the function itself.
 */
export function lineSearch(slopeAt: (distance: number) => number, atStart: number): number {
  let [low, high, distance] = [0, Infinity, 1];
  let last = { distance: 0, slope: atStart };
  for (let tries = 0; tries < 60; tries++) {
    const slope = slopeAt(distance);
    if (Math.abs(slope) <= 0.05 * -atStart) return distance;
    if (slope < 0) low = distance;
    else high = distance;
    const secant = distance - (slope * (distance - last.distance)) / (slope - last.slope);
    last = { distance, slope };
    distance = secant > low && secant < high ? secant : high === Infinity ? 4 * low : (low + high) / 2;
  }
  return low;
}
