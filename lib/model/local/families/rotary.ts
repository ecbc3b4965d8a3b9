/** Rotary position embeddings (Su et al. 2021) and their scalings, as transformers defines them. */
import type { Settings } from "./settings";

export interface Rotary {
  /** Radians for each position, one for each rotated pair of a head's coordinates. */
  frequencies: number[];
  /** Multiplies both cosine and sine. */
  amplitude: number;
  /** The context that a scaling is meant to reach, where its settings say. */
  reach?: number;
  /** A sequence of more than `after` tokens uses these frequencies, at all its positions. */
  long?: { after: number; frequencies: number[] };
}

const clamp01 = (x: number): number => Math.min(1, Math.max(0, x));

/** Llama 3.1: slow frequencies are divided by the factor, fast ones kept, those between blended. */
function llama3(base: number[], rope: Settings, trained: number): Rotary {
  const factor = rope.number("factor");
  const low = rope.number("low_freq_factor");
  const high = rope.number("high_freq_factor");
  const frequencies = base.map((frequency) => {
    const kept = clamp01(((trained * frequency) / (2 * Math.PI) - low) / (high - low));
    return frequency * (kept + (1 - kept) / factor);
  });
  return { frequencies, amplitude: 1 };
}

/** YaRN (Peng et al. 2023): a like blend over the pair's index, with sharper attention. */
function yarn(base: number[], rope: Settings, trained: number, theta: number): Rotary {
  const factor = rope.number("factor");
  const pairWithTurns = (turns: number) =>
    (base.length * Math.log(trained / (turns * 2 * Math.PI))) / Math.log(theta);
  let low = pairWithTurns(rope.number("beta_fast", 32));
  let high = pairWithTurns(rope.number("beta_slow", 1));
  if (rope.flag("truncate", true)) [low, high] = [Math.floor(low), Math.ceil(high)];
  [low, high] = [Math.max(low, 0), Math.min(high, 2 * base.length - 1)];
  const frequencies = base.map((frequency, pair) => {
    const scaled = clamp01((pair - low) / (high - low || 0.001));
    return frequency * (1 - scaled + scaled / factor);
  });
  const sharpening = (weight: number) => (factor <= 1 ? 1 : 0.1 * weight * Math.log(factor) + 1);
  const [above, below] = [rope.number("mscale", 0), rope.number("mscale_all_dim", 0)];
  const amplitude = above && below ? sharpening(above) / sharpening(below) : sharpening(1);
  return { frequencies, amplitude: rope.number("attention_factor", amplitude), reach: trained * factor };
}

/** LongRoPE (Ding et al. 2024): a factor for each frequency, and other factors past the trained context. */
function longRope(base: number[], rope: Settings, trained: number, context: number): Rotary {
  const dividedBy = (key: string) =>
    rope.numbers(key, base.length).map((factor, pair) => base[pair] / factor);
  const factor = rope.number("factor", context / trained);
  const amplitude = factor <= 1 ? 1 : Math.sqrt(1 + Math.log(factor) / Math.log(trained));
  return {
    frequencies: dividedBy("short_factor"),
    amplitude: rope.number("attention_factor", amplitude),
    long: { after: trained, frequencies: dividedBy("long_factor") },
  };
}

/**
 * Reads either spelling: `rope_parameters`, or the older `rope_theta` with `rope_scaling`. A family that
 * rotates only a part of each head gives its usual `share`.
 */
export function readRotary(config: Settings, headWidth: number, context: number, share?: number): Rotary {
  const rope = config.section(config.get("rope_scaling") ? "rope_scaling" : "rope_parameters");
  const typeKey = rope.get("rope_type") ? "rope_type" : "type";
  rope.allowOnly(typeKey, "default", "linear", "dynamic", "llama3", "yarn", "longrope");
  rope.allowOnly("full_attention");
  const shareKey = "partial_rotary_factor";
  if (!share) for (const settings of [config, rope]) settings.allowOnly(shareKey, 1);
  const width = Math.floor(headWidth * rope.number(shareKey, config.number(shareKey, share ?? 1)));

  const theta = rope.number("rope_theta", config.number("rope_theta", 10_000));
  const trainedKey = "original_max_position_embeddings";
  const trained = config.count(trainedKey, rope.count(trainedKey, context));
  // Rounded where PyTorch rounds, because late positions magnify the last bit.
  const base = Array.from({ length: width / 2 }, (_, pair) =>
    Math.fround(1 / Math.fround(theta ** Math.fround((2 * pair) / width))),
  );
  switch (rope.get(typeKey)) {
    case "linear":
      return { frequencies: base.map((frequency) => frequency / rope.number("factor")), amplitude: 1 };
    case "llama3":
      return llama3(base, rope, trained);
    case "yarn":
      return yarn(base, rope, trained, theta);
    case "longrope":
      return longRope(base, rope, trained, context);
    default:
      // Dynamic scaling begins only past max_position_embeddings, where we stop.
      return { frequencies: base, amplitude: 1 };
  }
}

/** Writes the cosines and sines of one position as row `row` of two [tokens, pairs] tables. */
export function writeAngles(
  { frequencies, amplitude }: Rotary,
  position: number,
  tables: { cos: Float32Array; sin: Float32Array },
  row: number,
): void {
  frequencies.forEach((frequency, pair) => {
    const angle = Math.fround(position * Math.fround(frequency));
    tables.cos[row * frequencies.length + pair] = amplitude * Math.cos(angle);
    tables.sin[row * frequencies.length + pair] = amplitude * Math.sin(angle);
  });
}
