/** How a turn's attention divides among the messages before it. */
import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import { range } from "../../formats/values";
import type { Message, Model, RequestOptions } from "../../model/types";
import { sum } from "../../stats/describe";
import { tokensOf } from "./read-outs";
import type { AttentionShares } from "./types";

/** The positions of a message's tokens; null if it has none. */
type Place = { from: number; to: number } | null;

/** Gives the places of all messages but the last, which starts at the position `start`. */
export type Locator = (messages: readonly Message[], start: number) => Promise<Place[]>;

/**
 * A locator for one growing conversation. Finding a message takes a pass of the tokenizer over all of them, so a
 * place is kept for as long as the template leaves the tokens up to it as they were.
 */
export function messageLocator(model: Model, request: RequestOptions): Locator {
  let before = { ids: [] as number[], places: [] as Place[] };
  async function find(messages: readonly Message[], message: number): Promise<Place> {
    try {
      const { from, ids } = await tokensOf(model, messages, { message }, request);
      return { from, to: from + ids.length };
    } catch (error) {
      if (error instanceof UsageError && error.message.includes("has no tokens")) return null;
      throw error;
    }
  }
  return async (messages, start) => {
    const { ids } = await tokensOf(model, messages, { from: 0, to: start }, request);
    const changed = before.ids.findIndex((id, i) => id !== ids[i]);
    const places: Place[] = [];
    for (const message of range(0, messages.length - 1)) {
      const known = before.places[message];
      places.push(known && (changed < 0 || known.to < changed) ? known : await find(messages, message));
    }
    before = { ids, places };
    return places;
  };
}

/** Adds to each key's total the weights that it gets in a pattern of [heads, queries, keys]. */
export function addByKey(totals: Float64Array, { shape: [, , keys], data }: Tensor): void {
  for (let i = 0; i < data.length; i++) totals[i % keys] += data[i];
}

export function sharesOf(totals: Float64Array, places: Place[], start: number): AttentionShares {
  const weights = Array.from(totals);
  const whole = sum(weights);
  const share = (from: number, to?: number) => sum(weights.slice(from, to)) / whole;
  const messages = places.map((place) => (place ? share(place.from, place.to) : 0));
  const own = share(start);
  return { messages, own, template: Math.max(0, 1 - own - sum(messages)) };
}
