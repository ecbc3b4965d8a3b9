import type { TextItem } from "../types";
import { CHATTER, locate, REFUSAL, type Span, UNREADABLE } from "./locate";
import { normalise, wordsOf } from "./plain";
import type { Reading, Spoken } from "./reply";

/** Words that say how sure or how glad the speaker is, before the answer. */
export const MANNER =
  /^(?:(?:I(?:'d| would)? (?:think|believe|guess|say|suppose)(?: that)?|I'm (?:\w+ )?(?:sure|afraid)|(?:oh|well|um|hmm|so|therefore|sorry)(?=,)|probably|definitely|clearly|obviously|perhaps|maybe|of course|it(?:'s| is| was| must be| might be))[,.…]* )+(?=\S)/i;
export const REASON = /,? (?:because|since) |, (?:as|which|who|while|whereas) /;
const REJECTED = /(?:\bnot|n't|\b(?:rather than|instead of|unlike|neither|never))\b(?:(?!,| but ).)*/gi;

const words = (text: string): string =>
  ` ${normalise(text.replace(/['’]s\b/g, "").replace(/ [-–] |—/g, " ")).replace(/[()[\]]/g, " ")} `;

/** The phrases that a text names as whole words, without those named only as part of a longer one. */
export function named(text: string, phrases: readonly string[]): string[] {
  let rest = words(text);
  return phrases
    .toSorted((a, b) => b.length - a.length)
    .filter((phrase) => {
      const before = rest;
      rest = rest.replaceAll(words(phrase), " | ");
      return rest !== before;
    });
}

/** What a sentence puts forward, without its reasons and what it rejects. */
export function asserted(sentence: string): string {
  const main = sentence.replace(/^(?:since|because|as|given|while|although|if)\b.*,/i, "").split(REASON)[0];
  return main.replace(REJECTED, "");
}

/** The words of a span that may be a free-form answer. */
function freeForm({ text, stated }: Span): string[] {
  const answer = text.replace(MANNER, "");
  const isTitle = /^\S+(?: (?:\p{Lu}\S*|of|the|a|in))+$/u.test(answer);
  const isChatter = !stated && !isTitle && CHATTER.test(answer.replace(/!+$/, ""));
  return normalise(answer) && !isChatter ? [answer] : [];
}

/** The answer as the reply wrote it, case and all. */
export function answerAsWritten(reply: Spoken, question: string): Reading {
  const isBare = ({ text }: Span) => wordsOf(text).length <= 4 && !/[:!?]$|^(?:Step|Let|Sure|Ok)/.test(text);
  return locate(reply, question, freeForm, (span) => (isBare(span) ? freeForm(span) : []));
}

/** The short answer that a reply gives, normalised. */
export function readText(reply: Spoken, { question, candidates = [], answer: key }: TextItem): Reading {
  if (!candidates.length) {
    const { answer, reason } = answerAsWritten(reply, question);
    if (answer === undefined) return { reason };
    return REFUSAL.test(answer) && !REFUSAL.test(key)
      ? { reason: "the reply gives no answer" }
      : { answer: normalise(answer) };
  }
  // A name in the asking sentence itself ("Where was Ada born?") is the subject, not the answer.
  const given = named(question.split(". ").at(-1) ?? "", candidates);
  const among = (text: string) => named(text, candidates).filter((name) => !given.includes(name));
  const alone = ({ text }: Span) => candidates.map(normalise).filter((name) => name === normalise(text));
  const read = (span: Span) => {
    const claim = asserted(span.text);
    const relative = /, (?:who|which) .*/.exec(span.text.replace(REJECTED, ""))?.[0] ?? "";
    const found = [span.emphasis, claim.split(" (")[0], claim, relative]
      .map(among)
      .find((some) => some.length);
    if (found || !span.stated) return (found ?? []).map(normalise);
    // To say only which it is not, or that one cannot tell, is no answer.
    return among(span.text).length || REFUSAL.test(span.text) ? [UNREADABLE] : freeForm(span).map(normalise);
  };
  return locate(reply, question, read, alone);
}

/** The F1 of the words that an answer shares with its key, the partial credit usual for HotpotQA. */
export function wordOverlap(answer: string, key: string): number {
  const [given, wanted] = [answer, key].map((text) => normalise(text).split(" "));
  const total = given.length + wanted.length;
  const shared = given.filter((word) => wanted.includes(word) && wanted.splice(wanted.indexOf(word), 1));
  return (2 * shared.length) / total;
}
