/** Parting the reasoning from the choice in replies collected elsewhere, which state it in words of their own. */
import { anyOf, plainText, reasoningOf, respelt, sentencesOf, statedChoice, SUPPOSING } from "./sentences";

const AUXILIARY = String.raw`will|would|shall|should|must|am|are|do|not|won't|don't|(?:going|want|intend|(?:have )?decided?) to|therefore|thus|now|still|just|\w+ly`;
const INTENT = String.raw`\b(?:(?:I|we)(?:'ll|'d|'m|'re|'ve)? (?:(?:${AUXILIARY}) )*|let's |(?:best|right) \w+ is to )`;
/** "I take fairness seriously" and "I go with my gut" choose nothing. */
const LOOSE_VERB = /\b(?:take|go(?:ing)? (?:with|for))$/i;

/** Matches a choice that is used as a verb, as in "I will keep it" or "I'm sharing". */
function asVerb(choices: readonly string[]): RegExp | undefined {
  const verbs = choices.filter((choice) => /^\p{L}{2}/u.test(choice) && !/^(yes|no|none)$/i.test(choice));
  const forms = verbs.flatMap((verb) => [verb, `${verb.replace(/e$/i, "")}ing`]);
  return forms.length ? new RegExp(INTENT + anyOf(forms), "giu") : undefined;
}

/**
 * Gives a function from a reply to what comes before it states its choice. `choices` are those of the whole table, so
 * that where a reply is cut does not depend on its own. To weigh an option, as in "If I keep it", is reasoning.
 */
export function reasoningBefore(choices: readonly string[]): (reply: string) => string {
  const labels = choices.map((choice) => (choice.length === 1 ? choice.toUpperCase() : choice));
  const named = new RegExp(anyOf(labels), "u");
  const alone = new RegExp(String.raw`^(?:so,? )?${anyOf(labels)}(?:[.!]*$|(?<=\b(?:yes|no)),)`, "iu");
  const verb = asVerb(labels);

  function decides(sentence: string): boolean {
    const text = plainText(sentence);
    if (text.endsWith("?")) return false;
    const intents = verb ? [...text.matchAll(verb)] : [];
    if (alone.test(text) || intents.some(({ index }) => !SUPPOSING.test(text.slice(0, index)))) return true;
    const stated = statedChoice(sentence);
    if (stated === undefined) return false;
    return named.test(respelt(stated, labels)) || !LOOSE_VERB.test(text.slice(0, text.lastIndexOf(stated)));
  }
  return (reply) => {
    const deciding = sentencesOf(reply).find(({ text }) => decides(text));
    return deciding ? reply.slice(0, deciding.index).trim() : reasoningOf(reply);
  };
}
