import { locate, type Span } from "./locate";
import { normalise } from "./plain";
import type { Reading, Spoken } from "./reply";

/** After "no" these words begin a new clause, where "no way" and "no one" do not. */
const NEW_CLAUSE = / (?=(?:it|he|she|they|you|I|we|the|because|since|is)\b)/;

/** The label (Yes, False, 3) that a reply gives. It must end a clause: "no way" is not No. */
export function readLabel(reply: Spoken, labels: readonly string[], question = ""): Reading {
  const wholly = (clause = "") => labels.filter((label) => normalise(label) === normalise(clause));
  const clauses = (text: string) =>
    text.replace(/^\W+/, "").split(/[,.:;!…](?!\d)| [-–(]|—| out of |\/(?=\d)/);

  function opening({ text }: Span): string[] {
    const [first] = clauses(text);
    // "True is not False" is working, where "True is my answer" is not.
    const [word, next] = first.split(NEW_CLAUSE);
    return wholly(next?.startsWith("is") && !/answer|correct/.test(first) ? first : word);
  }

  function read(span: Span): string[] {
    const { text, emphasis } = span;
    const offered = text.split(/,? (?:or|and)(?: maybe)? |\/(?!\d)/).map(wholly);
    if (offered.length > 1 && offered.every((some) => some.length)) return offered.flat();
    // "No, it does not" and "So, no, it does not".
    const alone = [opening(span), wholly(clauses(text)[1]), wholly(emphasis)].find((some) => some.length);
    if (alone) return alone;
    const words = normalise(text.split(/,? (?:because|since|out of) |, (?:as|not|I) |\/| \((?=[a-z]{4})/)[0]);
    const closing = labels.filter((label) => words.endsWith(` ${normalise(label)}`));
    const before = words.split(" ").slice(-3, -1);
    if (!closing.length || /^(?:not|isnt|oh)$/.test(before.at(-1) ?? "")) return [];
    return before.at(-1) === "or" ? [...wholly(before[0]), ...closing] : closing;
  }

  return locate(reply, question, read, opening);
}
