/** The places where a reply says "this is my answer", and where it stops answering. */
import { wordsOf } from "./plain";
import type { Spoken } from "./reply";

// These keep a reply that loops from slowing the patterns down.
const MAX_SPAN = 600;
const MAX_MARKS = 20;

const MARKER = new RegExp(
  [
    /(?<!\b(?:check|verify|wrong|incorrect|previous) (?:the |my |our |this )?)\banswer\b["*_ ]{0,4}(?::(?!"? followed by)|=|\n|—|[-–] |['’]s\b|(?:to [^\n.:]{1,120}? |here |, then, )?(?:is|would be|should be|must be|will be|has to be|might be|seems to be)\b(?! (?:not|correct|right|wrong|incorrect|reasonable|consistent|\w+ed (?:on|by|from))\b))/,
    /\b(?:correct|right|best|final|my) (?:option|choice|pick|guess)[*_]{0,2}(?: is\b(?! not\b)|:)/,
    /\bfinal result[*_]{0,2}(?: is\b|:)/,
    /^#### (?=\W{0,2}\d[\d,./]*$)/,
    /<answer>/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gim",
);
/** A full stop after an initial or a title ("J. Smith", "Dr. No") does not end a sentence, nor do three. */
const SENTENCE_END =
  /\n|(?<=[.!?][*"]{0,2})(?<!\b(?:[A-Z]|Dr|Mrs?|Ms|St|Jr|vs?|i\.e|approx)\.|\.\.) +|(?<=\b[A-Z]\.) (?=(?:I|It|So|Sorry|This|That)\b)/;
const HEADING =
  /^[#*_ ]{0,6}(?:(?:next|new|another|bonus) )?(?:question|q|problem|exercise|user|human) ?(\d*)[*_]{0,2}:/i;
const RETRACTION =
  /(?:^|(?<=[.!?…,] ))(?:(?:oh|but|hmm),? )?(?:wait[,.!]* no|no,? wait|oops|actually,? (?:no|it)|(?:sorry, )?I (?:mean|meant|was wrong|made a mistake)|that(?:['’]s| is) (?:wrong|not right)|correction:|scratch that)\b/gim;

/** A stretch that the model marked as its answer, and where it stands in the reply. */
export interface Mark {
  index: number;
  span: string;
  boxed?: boolean;
}

const lastMatches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].slice(-MAX_MARKS);
const textAfter = (text: string, match: RegExpExecArray) =>
  text.slice(match.index + match[0].length).slice(0, MAX_SPAN);

/** The contents of each complete `\boxed{…}`. */
export function boxes(text: string): Mark[] {
  return lastMatches(text, /\\(?:boxed|fbox) ?\{/g).flatMap((match) => {
    const rest = textAfter(text, match);
    for (let end = 0, depth = 1; end < rest.length; end++) {
      if (rest[end] === "{") depth++;
      if (rest[end] === "}" && --depth === 0)
        return [{ index: match.index, span: rest.slice(0, end), boxed: true }];
    }
    return [];
  });
}

/** The sentences of a text, without the bullets and numbers of lists. */
export function sentences(text: string): string[] {
  const isList = /^\W{0,8}2[.)] /m.test(text) && /^\W{0,8}1[.)] /m.test(text);
  const bullets = isList ? /^[ #]{0,8}(?:[-*•]|\d{1,2}[.)]) +/gm : /^ {0,8}[-*•] +/gm;
  const parts = text.replace(bullets, "").split(SENTENCE_END);
  return parts.filter((part) => /[\p{L}\p{N}]/u.test(part)).map((part) => part.slice(-MAX_SPAN));
}

/** Boxes, and the sentence after each "Answer:" and the like, the last first. */
export function marks({ text, cutShort }: Spoken): Mark[] {
  const boxed = boxes(text);
  const stated = lastMatches(text, MARKER).flatMap((match, i): Mark[] => {
    // Beside a box, a mere "the answer is…" is commentary, as is "if…, the answer would be" after an answer.
    if (boxed.length && !match[0].endsWith(":")) return [];
    const before = text.slice(Math.max(0, match.index - MAX_SPAN), match.index);
    if (i > 0 && match[0].endsWith("would be") && /\b(?:if|had|otherwise)\b[^.\n]*$/i.test(before)) return [];
    const rest = textAfter(text, match).replace("</answer>", "\n");
    if (/^[\s:*_]*(?:Step 1|1\. [^]*\n\s*2\. )/.test(rest)) return [];
    const [first, second] = sentences(rest.replace(/^[ :]+/, " "));
    const sentence = first && /:\W*$/.test(first) && !first.includes("=") ? (second ?? first) : first;
    if (!sentence || /\\(?:boxed|fbox)/.test(sentence)) return [];
    // The end of a cut reply may have clipped it: 12 for 120.
    if (cutShort && text.endsWith(sentence) && !/\D[.!]$|\([A-Z]\)/.test(sentence)) return [];
    return [{ index: match.index, span: sentence.replace(/^[\s:]+|^[*_]+\s/, "") }];
  });
  // Some models put "Answer:" after every step, so in a cut reply only one in the last step can be final.
  const lastStep = cutShort ? (lastMatches(text, /^\W{0,6}Step \d/gm).at(-1)?.index ?? 0) : 0;
  return [...boxed, ...stated].filter(({ index }) => index >= lastStep).sort((a, b) => b.index - a.index);
}

/** A reply without the further questions that some models go on to invent, and answer. */
export function withoutInventions(reply: Spoken, question: string): Spoken {
  const lines = reply.text.split("\n");
  const known = new Set(wordsOf(question));
  let [answered, spoke] = [false, false];
  for (const [i, line] of lines.entries()) {
    const heading = HEADING.exec(line);
    // Numbered questions that begin before any answer are steps of the working.
    if (heading?.[1] === "1" && !answered) break;
    const words = wordsOf(line.slice(heading?.[0].length)).filter((word) => word.length > 3);
    const isNew = words.filter((word) => !known.has(word)).length > words.length / 2;
    const asks = words.length > 3 && /\?\W*$/.test(line.slice(-9)) && !/\b(?:I|[Ww]ait)\b/.test(line);
    if (heading ? answered || (spoke && isNew) : answered && asks && isNew && !lines[i - 1].trim())
      return { text: lines.slice(0, i).join("\n"), cutShort: false };
    answered ||= `${line}\n`.search(MARKER) >= 0 || line.includes("\\boxed");
    spoke ||= /[^:\s]\s?$/.test(line);
    for (const word of words) known.add(word);
  }
  return reply;
}

/** What follows a reply's last "wait, no", if no marked answer comes after it. */
export function afterRetraction(reply: Spoken): Spoken | undefined {
  const last = lastMatches(reply.text, RETRACTION).at(-1);
  if (!last) return undefined;
  const rest = { ...reply, text: reply.text.slice(last.index + last[0].length) };
  return marks(rest).length ? undefined : rest;
}
