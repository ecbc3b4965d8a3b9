/** Where each turn of an episode looked. */
import type { Episode, Turn } from "../../interpret/episodes";
import type { Message } from "../../model/types";
import { formatPercent } from "../format";
import { reachOf } from "../notebook/tokens";
import type { Track } from "./tokens";

const PREVIEW = 28;
const MOST_NAMED = 3;

export function textOf({ content, toolCalls = [] }: Message): string {
  const calls = toolCalls.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`);
  return [content, ...calls].filter(Boolean).join("\n");
}

function nameOf(messages: Message[], index: number): string {
  const characters = [...textOf(messages[index]).replace(/\s+/g, " ").trim()];
  const more = characters.length > PREVIEW ? "…" : "";
  return `${index}. ${messages[index].role}: ${characters.slice(0, PREVIEW).join("")}${more}`;
}

/** A track for each message that a turn follows, on one scale, then for what is left. Each has a value for each turn. */
export function attentionTracks({ messages, turns }: Episode): Track[] {
  const shares = turns.map(({ attentionShares }) => attentionShares);
  const reach = reachOf(shares.flatMap((share) => share?.messages ?? []));
  const earlier = shares.at(-1)?.messages ?? [];
  if (!earlier.length) return [];
  const unshaded = (name: string, key: "own" | "template"): Track => ({
    name,
    values: shares.map((share) => share?.[key] ?? NaN),
    reach: Infinity,
  });
  return [
    ...earlier.map((_, i) => ({
      name: nameOf(messages, i),
      values: shares.map((share) => share?.messages[i] ?? NaN),
      reach,
    })),
    unshaded("the turn's own words", "own"),
    unshaded("the chat template and tools", "template"),
  ];
}

/** The earlier messages that a turn attended to most, in a sentence. */
export function attendedMost({ messages }: Episode, turn: Turn | undefined): string | undefined {
  const ranked = [...(turn?.attentionShares?.messages ?? []).entries()].sort(([, a], [, b]) => b - a);
  const named = ranked
    .slice(0, MOST_NAMED)
    .map(([i, share]) => `${i}. ${messages[i].role} (${formatPercent(share)})`);
  return named.length ? `Attended most to ${named.join(", ")}` : undefined;
}
