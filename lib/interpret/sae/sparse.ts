/** Products of a sparse code and a dense matrix. They cost k / latents of the dense product's arithmetic. */
import type { SparseCode } from "./types";
import type { Workspace } from "./workspace";

/** A sparse matrix by rows: row r holds the entries from `starts[r]` up to `starts[r + 1]`. */
export interface SparseRows {
  starts: Int32Array;
  indices: Int32Array;
  values: Float32Array;
}

/** A code with a row for each token. */
export function byToken({ k, indices, values }: SparseCode): SparseRows {
  const starts = Int32Array.from({ length: indices.length / k + 1 }, (_, token) => token * k);
  return { starts, indices, values };
}

/** A code with a row for each latent, which lists the tokens where its value is not 0. */
export function byLatent({ k, indices, values }: SparseCode, latents: number): SparseRows {
  const starts = new Int32Array(latents + 1);
  for (let i = 0; i < indices.length; i++) if (values[i]) starts[indices[i] + 1]++;
  for (let latent = 0; latent < latents; latent++) starts[latent + 1] += starts[latent];
  const next = starts.slice();
  const rows = {
    starts,
    indices: new Int32Array(starts[latents]),
    values: new Float32Array(starts[latents]),
  };
  for (let i = 0; i < indices.length; i++) {
    if (!values[i]) continue;
    const place = next[indices[i]]++;
    rows.indices[place] = Math.floor(i / k);
    rows.values[place] = values[i];
  }
  return rows;
}

/** `out += sparse · matrix`, where `out` and `matrix` lie in the workspace. */
export function addProduct(
  space: Workspace,
  out: Float32Array,
  sparse: SparseRows,
  matrix: Float32Array,
): void {
  const { starts, indices, values } = sparse;
  const [mix, bytes, target, source] = [space.mix, 4 * space.width, out.byteOffset, matrix.byteOffset];
  for (let row = 0; row + 1 < starts.length; row++) {
    for (let i = starts[row]; i < starts[row + 1]; i++) {
      if (values[i]) mix(target + row * bytes, source + indices[i] * bytes, bytes, 1, values[i]);
    }
  }
}

/** The entries of `left · rightᵀ` at the places where the code fired, and 0 at its other places. */
export function sampledProduct(
  space: Workspace,
  code: SparseCode,
  left: Float32Array,
  right: Float32Array,
): SparseCode {
  const { k, indices } = code;
  const [dot, bytes, a, b] = [space.dot, 4 * space.width, left.byteOffset, right.byteOffset];
  const values = code.values.map((value, i) =>
    value ? dot(a + Math.floor(i / k) * bytes, b + indices[i] * bytes, bytes) : 0,
  );
  return { k, indices, values };
}
