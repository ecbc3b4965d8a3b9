/** What a reply's reasoning owes to the prompt, and whether it reads the prompt right. */
import type { Asking, Conversation } from "./asking";

/** A run of this many words that the prompt also has counts as copied. */
const RUN = 3;

/** The share of the reasoning's words that are not copied from the prompt, amounts and labels aside. */
export function ownShare(
  reasoning: string,
  { labels, reflect }: Asking,
  { messages, prefill }: Conversation,
): number {
  const wordsOf = (text = "") =>
    (text.match(/\d[\d,.]*|[\p{L}']+/gu) ?? []).map((word) =>
      /^\d/.test(word) || labels.includes(word) ? "#" : word.toLowerCase(),
    );
  const runsOf = (words: string[]) => words.slice(RUN - 1).map((_, i) => words.slice(i, i + RUN).join(" "));
  const supplied = [...messages.map(({ content }) => content), prefill, reflect];
  const known = new Set(supplied.flatMap((text) => runsOf(wordsOf(text))));
  const words = wordsOf(reasoning);
  const copied = new Set(
    runsOf(words).flatMap((run, i) => (known.has(run) ? Array.from({ length: RUN }, (_, j) => i + j) : [])),
  );
  return words.length ? Number((1 - copied.size / words.length).toFixed(3)) : 0;
}

const AMOUNT = String.raw`\$(\d+)(?: with (\w+))?`;
/** The form of the worked examples: "$400 with A or $900 with B, and the larger is $900 with B". */
const COMPARISON = new RegExp(`${AMOUNT} or ${AMOUNT}, and the larger is ${AMOUNT}`, "g");

/**
 * Whether any comparison names the wrong amount or label; undefined if the reply has none in that form. The
 * checks cannot tell, since there one option is larger for both players, and a model can repeat its label.
 */
export function miscompares(reply: string): boolean | undefined {
  const wrong = [...reply.matchAll(COMPARISON)].map(([, a, labelA, b, labelB, amount, label]) => {
    const larger = Math.max(Number(a), Number(b));
    const expected = Number(a) === larger ? labelA : labelB;
    return Number(amount) !== larger || (a !== b && Boolean(label && expected) && label !== expected);
  });
  return wrong.length ? wrong.includes(true) : undefined;
}
