import { afterRetraction, type Mark, marks, sentences, withoutInventions } from "./marks";
import { plain } from "./plain";
import { CUT_SHORT, type Reading, type Spoken } from "./reply";

/** A sentence or a box that may hold the answer. */
export interface Span {
  /** Without decoration. */
  text: string;
  /** What it has in bold. */
  emphasis: string;
  /** Whether the model marked it as its answer. */
  stated: boolean;
  boxed: boolean;
}

/** The answers that a span gives. */
export type SpanReader = (span: Span) => string[];

/** Stands for an answer that is given but cannot be read. No other part of the reply is then tried. */
export const UNREADABLE = "";

export const REFUSAL =
  /\b(?:(?:cannot|can't|can not|could not|couldn't|unable to|(?:not possible|impossible|no way) to) (?:\w+ly )?(?:be )?(?:tell|say|determine|answer|solve|help|provide|give|find|know|calculate|work|decide|identify|do)|(?:do not|don't) know(?! if)|not enough information)/i;
const DOUBT = /\b(?:not (?:\w+ )?(?:sure|certain)|unsure|(?:do not|don't) know if)\b/i;
const CONCLUSION = /^\W*(?:so|therefore|thus|hence|in conclusion)\b/i;
/** A sentence that speaks to the reader, as greetings, apologies and cheers do. */
export const CHATTER = /!\W*$|\b(?:I|[Mm]e|[Mm]y|[Yy]ou|[Yy]our|[Hh]ope|[Ss]orry|[Pp]lease|luck)\b/;
const CLOSING_SENTENCES = 2;
const MAX_CHATTER = 8;

function spanOf({ span, boxed = false }: Omit<Mark, "index">, stated: boolean): Span {
  const emphasis = [...span.matchAll(/\*\*(.+?)\*\*/g)].map((match) => match[1]).join("; ");
  // "I am not sure, but it is 18" gives an answer.
  const whole = plain(span).replace(/^Step \d+[:.] /, "");
  const [first, ...rest] = whole.split(/,? (?:but|though|however),? |; /);
  const text = rest.length && (REFUSAL.test(first) || DOUBT.test(first)) ? rest.join(", ") : whole;
  return { text, emphasis, stated, boxed };
}

/** The last sentences, the last first. Chatter does not use up their number, and a refusal ends them. */
function closing(all: Span[]): Span[] {
  const spans: Span[] = [];
  let left = CLOSING_SENTENCES;
  for (const span of all.slice(-MAX_CHATTER).reverse()) {
    if (!left || REFUSAL.test(span.text)) break;
    if (!DOUBT.test(span.text.split(",")[0]) && !/^(?:[Ww]h|[Hh]ow|[Ww]ould).*\?$/.test(span.text))
      spans.push(span);
    if (!CHATTER.test(span.text)) left--;
  }
  return spans;
}

/**
 * Finds a reply's answer: in its last box or after its last "Answer:", else in its opening, if `bare` finds
 * that to be an answer and no more, else in the closing sentences of a complete reply.
 */
export function locate(
  whole: Spoken,
  question: string,
  read: SpanReader,
  bare: SpanReader = () => [],
): Reading {
  const own = withoutInventions(whole, question);
  const reply = afterRetraction(own) ?? own;
  const parts = sentences(reply.text);
  const all = [...parts.slice(0, -MAX_CHATTER).slice(0, 1), ...parts.slice(-MAX_CHATTER)].map((span) =>
    spanOf({ span }, false),
  );
  // The numbers and names in unfinished working are not answers.
  const last = reply.cutShort ? [] : closing(all);
  const opening = reply.cutShort && parts.length < 2 ? [] : all.slice(0, 1);
  const attempts = [
    ...marks(reply).map((mark) => () => read(spanOf(mark, true))),
    ...last
      .slice(0, 1)
      .filter(({ text }) => CONCLUSION.test(text))
      .map((span) => () => read(span)),
    ...opening.map((span) => () => bare(span)),
    ...last.map((span) => () => read(span)),
  ];
  for (const attempt of attempts) {
    const answers = [...new Set(attempt())];
    if (answers.includes(UNREADABLE)) return { reason: "the reply's answer cannot be read" };
    if (answers.length === 1) return { answer: answers[0] };
    if (answers.length > 1) return { reason: "the reply gives several answers" };
  }
  return { reason: reply.cutShort ? CUT_SHORT : "the reply gives no answer" };
}
