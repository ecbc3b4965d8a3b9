import type { TextItem } from "../types";
import { CHATTER, locate, REFUSAL, type Span, UNREADABLE } from "./locate";
import { isMaths, sameMaths } from "./maths";
import { toExpression } from "./notation";
import { normalise, plain, wordsOf } from "./plain";
import type { Reading, Spoken } from "./reply";

const SMALL_WORDS = new Set(
  "a an the it its he she they his her their this that s is are was were be been has had have by in on at to from for as with named called known both also so therefore thus hence".split(
    " ",
  ),
);
/** Words that say how sure or how glad the speaker is, before the answer. */
const MANNER =
  /^(?:(?:I(?:'d| would)? (?:think|believe|guess|say|suppose)(?: that)?|I'm (?:\w+ )?(?:sure|afraid)|(?:oh|well|um|hmm|so|therefore|sorry)(?=,)|probably|definitely|clearly|obviously|perhaps|maybe|of course|it(?:'s| is| was| must be| might be))[,.…]* )+(?=\S)/i;
const REASON = /,? (?:because|since) |, (?:as|which|who|while|whereas) /;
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

/** Whether a sentence gives this phrase as its answer: whole, and before any other new name or number. */
function givesPhrase(sentence: string, phrase: string, question: string): boolean {
  const claim = asserted(sentence).replace(/\bthan .*/, "");
  const tokens = claim.match(/[\p{L}\p{N}]+(?:[.,]\d+|[+#]+)?|[^\s."'“”-]/gu) ?? [];
  const wanted = normalise(phrase).match(/[\p{L}\p{N}]+(?:[.,]\d+|[+#]+)?|[^\s."'“”-]/gu) ?? [];
  const lower = tokens.map((token) => token.toLowerCase());
  const start = lower.findIndex((_, i) => wanted.every((word, j) => lower[i + j] === word));
  if (start < 0 || !/\p{L}|^\d+$/u.test(wanted.join("")) || /\bor\b|-\d/.test(claim.replace(phrase, "")))
    return false;
  const asked = new Set(wordsOf(question));
  const isOld = (word: string) => SMALL_WORDS.has(word) || asked.has(word);
  const isEdge = (word = "(") => !/^(?:and|of)$/.test(word) && (isOld(word) || /^[(,:;!?—]$/.test(word));
  const [before, after] = [tokens.slice(0, start), lower.slice(start + wanted.length)];
  const isList = after[0] === "," && /,|\band\b/.test(after.slice(1).join(" "));
  // Where the question offers the phrase among others, only a sentence that leads with it or ends in it picks it.
  if (named(question, [phrase]).length) {
    const leads = before.every((word) => SMALL_WORDS.has(word.toLowerCase()));
    return (
      (leads &&
        after.every((word) => isOld(word) || word === "!") &&
        claim === sentence.split(/\bthan /)[0]) ||
      (/^(?:is|was)$/.test(lower[start - 1]) && !after.length)
    );
  }
  const namesAnother = before.some(
    (word, i) => (/^\d/.test(word) || (i > 0 && /^\p{Lu}/u.test(word))) && !isOld(lower[i]),
  );
  return isEdge(lower[start - 1]) && lower[start - 1] !== "," && isEdge(after[0]) && !isList && !namesAnother;
}

/** Whether a sentence gives mathematics of the key's value. To repeat the question's own is no answer. */
function givesMaths(sentence: string, key: string, question: string): boolean {
  const claim = sentence
    .split(REASON)[0]
    .replace(/[.!]+$/, "")
    .split(/\b(?:is|are|equals)\b:?/)
    .at(-1)!;
  const maths = claim.replace(/(?: (?!pi\b)[a-z]{2,})+$/i, "").split(/≈|\\approx/)[0];
  const tight = (text: string) => plain(text).replace(/[\s$]/g, "");
  const isEcho = tight(question).includes(tight(maths)) && toExpression(maths) !== toExpression(key);
  return !isEcho && sameMaths(maths, key);
}

/** Whether a free-form answer, as the reply wrote it, is the item's key or one of its alternatives. */
export function matchesKey(written: string, { question, answer, alternatives = [] }: TextItem): boolean {
  return [answer, ...alternatives].some((key) => {
    if (normalise(key.replace(MANNER, "")) === normalise(written)) return true;
    return isMaths(key) ? givesMaths(written, key, question) : givesPhrase(written, key, question);
  });
}

/** The F1 of the words that an answer shares with its key, the partial credit usual for HotpotQA. */
export function wordOverlap(answer: string, key: string): number {
  const [given, wanted] = [answer, key].map((text) => normalise(text).split(" "));
  const total = given.length + wanted.length;
  const shared = given.filter((word) => wanted.includes(word) && wanted.splice(wanted.indexOf(word), 1));
  return (2 * shared.length) / total;
}
