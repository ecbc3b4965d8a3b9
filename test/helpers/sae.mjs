import { normal, seededRandom, shuffle } from "../../dist/stats/random.js";

export const source = { model: "planted", revision: "r1", hook: "blocks.0.hook_resid_post" };

/** Tokens that each mix 3 of 40 unit atoms in 24 dimensions, far from the origin and far from unit size. */
export function planted(tokens, { width = 24, atoms: count = 40, active = 3 } = {}) {
  const random = seededRandom("planted");
  const atoms = Array.from({ length: count }, () => {
    const atom = Array.from({ length: width }, () => normal(random));
    return atom.map((value) => value / Math.hypot(...atom));
  });
  const data = Float32Array.from({ length: tokens * width }, (_, i) => 30 - 3 * (i % width));
  for (let token = 0; token < tokens; token++) {
    for (const atom of shuffle(atoms, random).slice(0, active)) {
      const size = 10 + 10 * random();
      atom.forEach((value, i) => (data[token * width + i] += size * value));
    }
  }
  return { atoms, activations: { shape: [tokens, width], data } };
}

/** A capture of the given rows. Tokens in angle brackets are special. */
export function captureOf(tokens, rows, from = 0) {
  const tensor = { shape: [rows.length, rows[0].length], data: Float32Array.from(rows.flat()) };
  const special = tokens.map((token) => token.startsWith("<"));
  return { from, ids: tokens.map((_, i) => i), tokens, special, activations: { [source.hook]: tensor } };
}

/** The largest difference between two lists of numbers of one length. */
export function largestGap(a, b) {
  if (a.length !== b.length) throw new Error(`${a.length} values against ${b.length}`);
  return Array.from(a).reduce((gap, value, i) => Math.max(gap, Math.abs(value - b[i])), 0);
}
