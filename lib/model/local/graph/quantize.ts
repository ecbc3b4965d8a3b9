/**
 * Rounds weights to 8 or 4 bits. A few outlier channels would ruin plain rounding, so inputs and weights
 * are both first multiplied by the same orthogonal block-Hadamard matrix, which spreads each outlier over
 * its block and leaves the product unchanged (Ashkboos et al. 2024, QuaRot).
 */

const LARGEST_ROTATION = 64;

/** How many weights share a scale in the block-wise encodings. */
export const GROUP = 32;

/** The side of the Hadamard blocks for this many inputs. */
export function rotationSize(inputs: number): number {
  return Math.min(inputs & -inputs, LARGEST_ROTATION);
}

/** Multiplies each run of `size` values by the orthonormal Hadamard matrix, in place. */
export function rotate(values: Float32Array, size: number): Float32Array {
  for (let half = 1; half < size; half *= 2) {
    const scale = half === 1 ? size ** -0.5 : 1;
    for (let start = 0; start < values.length; start += 2 * half) {
      for (let i = start; i < start + half; i++) {
        const a = values[i];
        const b = values[i + half];
        values[i] = (a + b) * scale;
        values[i + half] = (a - b) * scale;
      }
    }
  }
  return values;
}

/** The matrix that `rotate` applies, [size, size]. */
export function hadamard(size: number): Float32Array {
  const identity = new Float32Array(size * size);
  for (let i = 0; i < size; i++) identity[i * size + i] = 1;
  return rotate(identity, size);
}

/**
 * Rounds a row to signed bytes, and returns its scale. Processors without VNNI add each two neighbouring
 * products in 16 bits, so the scale also keeps every such pair of weights within 127: nothing saturates,
 * every processor computes the same sums, and half a bit is saved over 7-bit weights.
 */
export function roundRow(row: Float32Array, out: Int8Array): number {
  let largest = 0;
  for (let i = 0; i < row.length; i += 2) {
    const a = row[i];
    const b = i + 1 < row.length ? row[i + 1] : 0;
    const size = Math.max(Math.abs(a), Math.abs(b), Math.abs(a + b));
    if (size > largest) largest = size;
  }
  const inverse = largest ? 127 / largest : 0;
  for (let i = 0; i < row.length; i++) out[i] = Math.floor(row[i] * inverse + 0.5);
  return largest / 127;
}

/** Rounds a group to unsigned levels around `2^(bits-1)`, packed low bits first, and returns its scale. */
export function roundGroup(group: Float32Array, bits: 4 | 8, out: Uint8Array): number {
  const zero = 2 ** (bits - 1);
  const level = (x: number) => Math.max(-zero, Math.min(zero - 1, Math.floor(x + 0.5)));
  let extreme = 0;
  for (let i = 0; i < group.length; i++) if (Math.abs(group[i]) > Math.abs(extreme)) extreme = group[i];

  // The extreme goes near the lowest level. With only 16 levels it pays to try a few places for it.
  const best = { inverse: 0, scale: 0, explained: 0 };
  for (const reach of extreme ? (bits === 4 ? [7, 7.5, 8, 8.5] : [zero]) : []) {
    const inverse = -reach / extreme;
    let cross = 0;
    let square = 0;
    for (let i = 0; i < group.length; i++) {
      const q = level(group[i] * inverse);
      cross += q * group[i];
      square += q * q;
    }
    const explained = (cross * cross) / square;
    if (explained > best.explained) Object.assign(best, { inverse, scale: cross / square, explained });
  }
  for (let i = 0; i < group.length; i++) {
    const q = level(group[i] * best.inverse) + zero;
    if (bits === 8) out[i] = q;
    else out[i >> 1] |= q << (4 * (i & 1));
  }
  return best.scale;
}
