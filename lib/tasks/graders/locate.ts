import { CUT_SHORT, type Reading, type Spoken } from "./reply";

/** The distinct answers that a stretch of text gives. `stated` says that the model marked it as its answer. */
export type SpanReader = (span: string, stated: boolean) => string[];

/** No answer is this long, and the limit keeps a reply that loops from slowing the patterns down. */
const MAX_SPAN = 600;

const MARKER = new RegExp(
  [
    /(?<!\b(?:check|verify|wrong|incorrect|previous) (?:the |my |our |this )?)\banswer\b["*_ ]{0,4}(?::|=|\n|(?:to [^\n.:]{1,120}? )?(?:is|would be|should be|must be)\b(?! not\b))/,
    /\b(?:correct|right|best) (?:option|choice) is\b/,
    /^#### (?=\W{0,2}\d[\d,./]*$)/,
    /<answer>/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gim",
);

/** The contents of each complete `\boxed{…}`. */
function boxes(text: string): string[] {
  return [...text.matchAll(/\\(?:boxed|fbox) ?\{/g)].flatMap((match) => {
    const rest = text.slice(match.index + match[0].length).slice(0, MAX_SPAN);
    for (let end = 0, depth = 1; end < rest.length; end++) {
      if (rest[end] === "{") depth++;
      if (rest[end] === "}" && --depth === 0) return [rest.slice(0, end)];
    }
    return [];
  });
}

function sentences(text: string): string[] {
  // A full stop after an initial or a title ("J. Smith", "Dr. No") does not end a sentence.
  const parts = text.split(/\n|(?<=[.!?][*"]{0,2})(?<!\b(?:[A-Z]|Dr|Mrs?|Ms|St|Jr|vs?)\.) +/);
  return parts.filter((part) => /[\p{L}\p{N}]/u.test(part)).map((part) => part.slice(-MAX_SPAN));
}

/** The sentence after each "Answer:" and the like, unless the end of a cut reply may have clipped it. */
function statements({ text, cutShort }: Spoken): string[] {
  return [...text.matchAll(MARKER)].flatMap((match) => {
    const rest = text.slice(match.index + match[0].length).slice(0, MAX_SPAN);
    const [sentence] = sentences(rest.replace("</answer>", "\n"));
    if (!sentence || (cutShort && text.endsWith(sentence) && !/\D[.!]$/.test(sentence))) return [];
    return [sentence.replace(/^[\s:*_]+/, "")];
  });
}

/** Removes Markdown and LaTeX that only decorate. */
export function plain(span: string): string {
  return span
    .replace(/\\(?:text|textbf|mathrm|mathbf|mbox)\s?\{([^{}]*)\}/g, " $1 ")
    .replace(/\{,\}/g, ",")
    .replace(/\\[()[\]!,]|\\left|\\right|\*\*|__|`/g, "")
    .replace(/\\([$% ])/g, "$1")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * Finds a reply's answer: in its last box, else after its last "Answer:", else, if the reply is complete, in
 * its last sentences. `leading` also tries the first sentence, for replies that answer and then explain.
 */
export function locate(reply: Spoken, read: SpanReader, leading?: SpanReader): Reading {
  const marked = [...statements(reply), ...boxes(reply.text)].map((span) => () => read(plain(span), true));
  // The numbers and names in unfinished working are not answers.
  const all = reply.cutShort ? [] : sentences(reply.text).map(plain);
  const attempts = [
    ...marked.reverse(),
    ...all.slice(-1).map((span) => () => read(span, false)),
    ...all.slice(0, 1).map((span) => () => leading?.(span, false) ?? []),
    ...all.slice(-2, -1).map((span) => () => read(span, false)),
  ];
  for (const attempt of attempts) {
    const answers = [...new Set(attempt())];
    if (answers.length === 1) return { answer: answers[0] };
    if (answers.length > 1) return { reason: "the reply gives several answers" };
  }
  return { reason: reply.cutShort ? CUT_SHORT : "the reply gives no answer" };
}
