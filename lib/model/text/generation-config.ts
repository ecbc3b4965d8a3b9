/** The sampling that a checkpoint's `generation_config.json` asks for. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import type { GenerateOptions } from "../types";

const schema = z.object({
  do_sample: z.boolean().nullish(),
  temperature: z.number().min(0).nullish(),
  top_p: z.number().gt(0).max(1).nullish(),
  top_k: z.int().nullish(),
  min_p: z.number().min(0).max(1).nullish(),
  repetition_penalty: z.number().gt(0).nullish(),
  max_new_tokens: z.int().positive().nullish(),
});

/** Fields that change what transformers writes and that are not done here, with the value that means "off". */
const UNSUPPORTED = {
  num_beams: 1,
  no_repeat_ngram_size: 0,
  typical_p: 1,
  epsilon_cutoff: 0,
  eta_cutoff: 0,
  penalty_alpha: 0,
  min_new_tokens: 0,
  suppress_tokens: [],
  begin_suppress_tokens: [],
  bad_words_ids: [],
  sequence_bias: [],
};

function refuse(problem: string): never {
  throw new UsageError(
    `The model's generation_config.json ${problem}. To ignore the file, pass generationConfig: false (--no-generation-config).`,
  );
}

/** The file's settings as options of `generate`. As in transformers, its cuts apply only with `do_sample`. */
export function samplingDefaults(config: Record<string, unknown>): GenerateOptions {
  for (const [name, off] of Object.entries(UNSUPPORTED)) {
    if (String(config[name] ?? off) !== String(off)) refuse(`sets ${name}, which is not supported`);
  }
  const { data, error } = schema.safeParse(config);
  if (!data) refuse(`has a ${String(error.issues[0].path[0])} that is not valid`);
  const always = {
    repetitionPenalty: data.repetition_penalty ?? undefined,
    maxTokens: data.max_new_tokens ?? undefined,
  };
  if (!data.do_sample) return always;
  return {
    ...always,
    temperature: data.temperature ?? 1,
    topP: data.top_p ?? undefined,
    topK: data.top_k && data.top_k > 0 ? data.top_k : undefined,
    minP: data.min_p ?? undefined,
  };
}
