/** The collapse rule, and what it found, in words. */
import type { Episode } from "../../interpret/episodes";
import { formatCount } from "../format";

type Rule = NonNullable<Episode["collapseRule"]>;

const attemptsIn = ({ messages, turns }: Episode) =>
  turns.filter(({ message }) => messages[message].toolCalls?.length).length;

const ruleInWords = ({ attempts, sd }: Rule) =>
  `A collapse is a turn with a tool call whose mean entropy is ${sd} standard deviations or more above that of the first ${attempts - 1} such turns, so the rule needs ${attempts}.`;

/** What the rule found in one episode; nothing if the episode does not say which rule it had. */
export function collapseIn(episode: Episode): string | undefined {
  const { collapses, collapseRule: rule } = episode;
  if (!rule) return undefined;
  const attempts = attemptsIn(episode);
  const found = collapses.length ? `Collapse at message ${collapses.join(", ")}.` : "No collapse.";
  const tooFew = `Too short to tell a collapse, with ${formatCount(attempts, "turn")} calling a tool.`;
  return `${attempts < rule.attempts ? tooFew : found} ${ruleInWords(rule)}`;
}

/** The same for some replayed episodes together. */
export function collapsesIn(episodes: Episode[]): string {
  const rule = episodes[0].collapseRule!;
  const short = episodes.filter((episode) => attemptsIn(episode) < rule.attempts).length;
  const met = episodes.filter(({ collapses }) => collapses.length).length;
  const counts = [
    short < episodes.length && `${met} of ${episodes.length - short} collapsed.`,
    short > 0 && `${short} had too few tool calls to tell.`,
  ];
  return [...counts, ruleInWords(rule)].filter(Boolean).join(" ");
}
