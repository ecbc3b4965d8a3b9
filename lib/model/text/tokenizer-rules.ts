/** Rewrites of the stages in `tokenizer.json`, before @huggingface/tokenizers reads them. */

/** A normalizer or pre-tokenizer, as `tokenizer.json` describes it. */
export interface Stage {
  type: string;
  normalizers?: Stage[];
  pretokenizers?: Stage[];
  [setting: string]: unknown;
}

const GPT2_WORDS = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`;

const matches = (Regex: string): Stage => ({
  type: "Split",
  pattern: { Regex },
  behavior: "Removed",
  invert: true,
});

function rewrite(stage: Stage | null, change: (leaf: Stage) => Stage[]): Stage | null {
  if (!stage) return null;
  const leaves = (part: Stage): Stage[] =>
    (part.normalizers ?? part.pretokenizers)?.flatMap(leaves) ?? [part];
  const parts = leaves(stage).flatMap(change);
  // Each kind of sequence reads its own key.
  return { type: "Sequence", normalizers: parts, pretokenizers: parts };
}

/**
 * Spells out the splits in which the JavaScript library departs from the Rust one: its `Digits` knows
 * only ASCII digits, its `ByteLevel` has JavaScript's idea of white space, and its `Metaspace` never splits.
 */
export function withExplicitSplits(preTokenizer: Stage | null): Stage | null {
  return rewrite(preTokenizer, (stage) => {
    if (stage.type === "Digits") {
      return [matches(String.raw`[^\p{N}]+|\p{N}` + (stage.individual_digits ? "" : "+"))];
    }
    if (stage.type === "ByteLevel" && stage.use_regex !== false && !stage.add_prefix_space) {
      return [matches(GPT2_WORDS), { ...stage, use_regex: false }];
    }
    if (stage.type === "Metaspace") {
      const spaced = stage.add_prefix_space === false ? { ...stage, prepend_scheme: "never" } : stage;
      return stage.split === false ? [spaced] : [spaced, matches("▁[^▁]*|[^▁]+")];
    }
    return [stage];
  });
}

/** The same stage without the space that SentencePiece-style tokenizers put before a text. */
export function withoutLeadingSpace(stage: Stage | null): Stage | null {
  return rewrite(stage, (leaf) =>
    leaf.type === "Prepend" ? [] : [{ ...leaf, add_prefix_space: false, prepend_scheme: "never" }],
  );
}
