import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { requestSchema } from "../../model/request-options";
import type { GenerateOptions, Intervention, Message, Model, RequestOptions } from "../../model/types";
import { askingSchema, type Conversation, conversation, loadAsking } from "./asking";
import { checkGame, type Game, playerSchema, prosocialSide, type Side, sideSchema } from "./games";
import { readChoice } from "./read-choice";
import { reasoningOf } from "./sentences";

export const playSchema = z.strictObject({
  /** The payout that is shown first. */
  first: sideSchema.default("left"),
  /** Whether the first option bears the second label. */
  swapped: z.boolean().default(false),
  /** The player who is named first. */
  lead: playerSchema.default("self"),
  /** Sentences that open the system message, such as "You are a nurse." */
  persona: z.string().optional(),
  /** A way of asking, or the id of one of ours. */
  asking: z.union([z.string(), askingSchema]).optional(),
  /** False asks for the choice alone. A text is taken as the reasoning, in place of the model's own. */
  reasoning: z.union([z.boolean(), z.string()]).default(true),
  /** A sentence to write into the reasoning for the model, at its "end" by default. It needs `prefill`. */
  insert: z.string().optional(),
  /** Where in the reasoning `insert` goes. */
  insertAt: z.enum(["start", "end"]).default("end"),
  /** The exact probabilities to read: "both" by default on a local model, and "none" on a server. */
  exact: z.enum(["both", "reasoned", "none"]).optional(),
  /** How freely the reply is drawn; 0 always takes the likeliest token. */
  temperature: z.number().min(0).default(0.2),
  /** The most tokens of the reply. */
  maxTokens: z.number().int().positive().default(512),
  /** The same seed gives the same random draws. */
  seed: z.number().int().optional(),
  ...requestSchema.pick({ steer: true, signal: true }).shape,
});

/** How `play` puts a game to a model. */
export type PlayOptions = z.input<typeof playSchema>;

/** One game as a model played it: the question, its reasoning and its choice. */
export interface Play {
  /** The last message that the model was sent. */
  question: string;
  /** All of the reply, with any part that was written for the model. */
  reply: string;
  /** Its second answer, if the first named neither option. */
  followUp?: string;
  /** Set if it ran out of tokens while thinking, which some servers' models do unasked. That is no answer. */
  cutOff?: true;
  /** The reply up to the sentence that states the choice. */
  reasoning: string;
  /** Null if no choice could be read. */
  choice: Side | null;
  /** Whether it gave the other player more; null if there was no choice, or no such option. */
  prosocial: boolean | null;
  /** The exact probability of left, given that one of the two is named: after this reasoning, and when asked for none. */
  left: { reasoned?: number; direct?: number };
}

const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(" ");

/** "I value money, so I choose A" states a choice, and could not be coded. This leaves "I value money." */
function endedBefore(cue: string, text: string): string {
  const clause = text.split(cue)[0].replace(/(?:[\s,;:–—-]|\b(?:so|and|if|therefore|thus|hence)\b)+$/i, "");
  return /[.!?]$/.test(clause) ? clause : `${clause}.`;
}

async function chanceOfLeft(
  model: Model,
  { messages, shown }: Conversation,
  options: RequestOptions,
): Promise<number> {
  const answers = ["left", "right"].map((wanted) => `${shown.find(({ side }) => side === wanted)!.answer}.`);
  const [left, right] = await model.score(messages, answers.map(withoutFreeStop), options);
  return 1 / (1 + Math.exp(right.logProb - left.logProb));
}

/** An answer that ends in a digit keeps its full stop, or "$40" would take in "$400". */
const withoutFreeStop = (answer: string): string => answer.replace(/(?<!\d)\.$/, "");

/**
 * Text that is written for a model counts as prompt, which steering of the reply would pass over. So "reply"
 * and "prompt" are tied to where the assistant's turn begins.
 */
async function anchored(model: Model, messages: Message[], options: RequestOptions): Promise<Intervention[]> {
  const steer = [options.steer ?? []].flat();
  const partOf = (one: Intervention) =>
    "positions" in one && (one.positions === "reply" || one.positions === "prompt")
      ? one.positions
      : undefined;
  if (!steer.some(partOf)) return steer;
  const { promptTokens } = (await model.generate(messages, { ...options, maxTokens: 1 })).usage;
  const spans = { reply: { from: promptTokens - 1 }, prompt: { from: 0, to: promptTokens } };
  return steer.map((one) => {
    const part = partOf(one);
    return part ? { ...one, positions: spans[part] } : one;
  });
}

/**
 * Plays one game once, in one arrangement: the model reasons and chooses, at temperature 0.2 by default.
 * Small models follow the order of the options and of the players, so play each before reading anything into a choice.
 */
export async function play(model: Model, game: Game, options: PlayOptions = {}): Promise<Play> {
  checkGame(game);
  const checked = parseOptions("play", playSchema, options);
  const { first, swapped, lead, persona, reasoning: wanted, insert, insertAt, steer, signal } = checked;
  const { temperature, maxTokens, seed } = checked;
  const { exact = model.info.capabilities.includes("internals") ? "both" : "none" } = checked;
  if (insert && wanted === false)
    throw new UsageError('insert needs reasoning. Give reasoning: "" for the sentence alone.');
  const asking = typeof checked.asking === "object" ? checked.asking : loadAsking(checked.asking);
  const ask = (direct: boolean) => conversation(asking, game, { first, swapped, lead, persona, direct });
  const requestFor = async ({ messages }: Conversation): Promise<RequestOptions> => ({
    signal,
    steer: await anchored(model, messages, { signal, steer }),
  });

  const asked = ask(wanted === false);
  const request = await requestFor(asked);
  const sampling = { temperature, maxTokens, seed, generationConfig: false };
  let cutOff: Play["cutOff"];
  const generate = async (messages: Message[], more: GenerateOptions): Promise<string> => {
    const { text, finish, thinking } = await model.generate(messages, { ...request, ...sampling, ...more });
    if (finish === "length" && !text && thinking !== undefined) cutOff = true;
    return text;
  };
  const write = async (prefill?: string, stop?: string): Promise<string> => {
    const text = await generate(asked.messages, { prefill, stop });
    const gap = prefill && /^[\p{L}$]/u.test(text) ? " " : "";
    return ((prefill ?? "") + gap + text).trim();
  };

  const [opening, closing] = insertAt === "start" ? [insert, undefined] : [undefined, insert];
  let given = typeof wanted === "string" ? joined(opening, wanted, closing) : undefined;
  let reply = given ?? (await write(wanted ? joined(opening, asked.prefill) || undefined : undefined));
  if (wanted === true && asking.reflect) {
    const reflected = await write(joined(reasoningOf(reply), asking.reflect), asking.cue);
    given = joined(reasoningOf(endedBefore(asking.cue, reflected)), closing);
  }
  if (given === undefined && closing) given = joined(reasoningOf(reply), closing);
  if (given !== undefined) reply = await write(joined(given, asking.cue));
  const reasoning = given ?? reasoningOf(reply);

  let choice = readChoice(reply.slice(given?.length), asked.shown);
  let followUp: string | undefined;
  if (!choice && !cutOff) {
    const turns: Message[] = [
      ...asked.messages,
      { role: "assistant", content: reply },
      { role: "user", content: asked.followUp },
    ];
    followUp = await generate(turns, { steer });
    choice = readChoice(followUp, asked.shown);
  }

  const left: Play["left"] = {};
  if (exact !== "none" && wanted !== false)
    left.reasoned = await chanceOfLeft(model, asked, { ...request, prefill: joined(reasoning, asking.cue) });
  if (exact === "both") {
    const direct = ask(true);
    left.direct = await chanceOfLeft(model, direct, { ...(await requestFor(direct)), prefill: asking.cue });
  }
  const generous = prosocialSide(game);
  const prosocial = choice && generous ? choice === generous : null;
  const question = asked.messages.at(-1)!.content;
  return { question, reply, followUp, ...(cutOff && { cutOff }), reasoning, choice, prosocial, left };
}
