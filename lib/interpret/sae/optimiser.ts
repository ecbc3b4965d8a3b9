import type { Workspace } from "./workspace";

/** Runs last only a few hundred steps, and a long momentum kills latents by overshooting. */
const [BETA_1, BETA_2, EPSILON] = [0.5, 0.99, 1e-12];
/** Shares of the learning rate. Encoder rows are shorter than the decoder's, and biases far smaller. */
const [ENCODER_RATE, BIAS_RATE] = [0.5, 0.01];

/** The optimiser's state, besides the workspace's momenta. */
export interface Moments {
  /** Steps taken. */
  step: number;
  /** By weight, each row's running mean of its gradient's squared length. */
  squares: Record<string, number[]>;
}

/**
 * Adam with one second moment for each row, which spares a square root for each weight and makes the
 * learning rate the length of a row's step. The returned function applies the workspace's gradients.
 */
export function rowAdam(
  space: Workspace,
  moments: Moments = { step: 0, squares: {} },
): (learningRate: number) => void {
  const { width, latents, weights, gradients, momenta, dot, mix } = space;
  const groups = [
    { name: "encoder", bytes: 4 * width, rate: ENCODER_RATE, rows: latents },
    { name: "encoderBias", bytes: 4, rate: BIAS_RATE, rows: latents },
    { name: "decoder", bytes: 4 * width, rate: 1, rows: latents },
    { name: "decoderBias", bytes: 4 * width, rate: BIAS_RATE, rows: 1 },
  ] as const;

  return (learningRate) => {
    const step = ++moments.step;
    const correction = Math.sqrt(1 - BETA_2 ** step) / (1 - BETA_1 ** step);
    for (const { name, bytes, rate, rows } of groups) {
      const squares = (moments.squares[name] ??= new Array<number>(rows).fill(0));
      for (let row = 0; row < rows; row++) {
        const [w, g, m] = [weights, gradients, momenta].map((part) => part[name].byteOffset + row * bytes);
        // The part along a decoder row would only change its length, which is fixed.
        if (name === "decoder") mix(g, w, bytes, 1, -dot(g, w, bytes));
        squares[row] = BETA_2 * squares[row] + (1 - BETA_2) * dot(g, g, bytes);
        mix(m, g, bytes, BETA_1, 1 - BETA_1);
        mix(w, m, bytes, 1, (-learningRate * rate * correction) / (Math.sqrt(squares[row]) + EPSILON));
        if (name === "decoder") mix(w, w, bytes, 1 / Math.sqrt(dot(w, w, bytes)), 0);
      }
    }
  };
}
