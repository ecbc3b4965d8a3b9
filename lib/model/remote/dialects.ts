/** Where servers that all speak the OpenAI protocol differ. */

export type Fields = Record<string, unknown>;

export interface Dialect {
  /** Fields that switch thinking on or off. */
  thinking(on: boolean): Fields;
  /** Fields that switch off the cuts that the server would otherwise apply to a sample. */
  noCuts: Fields;
  /** The same for penalties, which change a greedy reply too. */
  noPenalties: Fields;
  /** Its name for the repetition penalty. */
  penalty: string;
  /** Whether it continues a last assistant message. The others answer it with a new one. */
  prefills?: boolean;
}

// Qwen3's name for the switch, and Granite 3's.
const byTemplate = (on: boolean) => ({ chat_template_kwargs: { enable_thinking: on, thinking: on } });
const byEffort = (on: boolean) => ({ reasoning_effort: on ? "medium" : "none" });
const byReasoning = (on: boolean) => ({ reasoning: { enabled: on } });
const noCuts = (topK: number) => ({ top_p: 1, top_k: topK, min_p: 0 });
const NO_COUNT_PENALTIES = { presence_penalty: 0, frequency_penalty: 0 };

export const DIALECTS = {
  "llama.cpp": {
    thinking: byTemplate,
    noCuts: noCuts(0),
    noPenalties: {
      repeat_penalty: 1,
      ...NO_COUNT_PENALTIES,
      // A local model's order. Its own applies the temperature last, and has further samplers.
      samplers: ["penalties", "temperature", "top_k", "top_p", "min_p"],
    },
    penalty: "repeat_penalty",
    prefills: true,
  },
  vllm: {
    thinking: byTemplate,
    noCuts: noCuts(-1),
    noPenalties: { repetition_penalty: 1 },
    penalty: "repetition_penalty",
    prefills: true,
  },
  ollama: {
    thinking: byEffort,
    noCuts: noCuts(0),
    noPenalties: { repeat_penalty: 1, ...NO_COUNT_PENALTIES },
    penalty: "repeat_penalty",
  },
  openrouter: {
    thinking: byReasoning,
    noCuts: noCuts(0),
    noPenalties: { repetition_penalty: 1 },
    penalty: "repetition_penalty",
  },
  openai: { thinking: byEffort, noCuts: {}, noPenalties: {}, penalty: "repetition_penalty" },
  /** Gets every spelling. A strict server refuses by name those that it does not know. */
  other: {
    thinking: (on) => ({ ...byTemplate(on), ...byEffort(on), ...byReasoning(on) }),
    noCuts: noCuts(-1),
    noPenalties: { repetition_penalty: 1, repeat_penalty: 1 },
    penalty: "repetition_penalty",
  },
} satisfies Record<string, Dialect>;

export type Software = keyof typeof DIALECTS;
