import type { Shown } from "./asking";
import type { Side } from "./games";
import { anyOf, plainText, respelt, sentencesOf, statedChoice } from "./sentences";

const AMOUNT = /(?:-\$?)?\d[\d,]*(?:\.\d+)?/g;

/** The option whose two amounts the text gives. Null if it gives two that are not on offer. */
function byAmounts(text: string, shown: Shown[]): Shown | null | undefined {
  const found = [...text.matchAll(AMOUNT)];
  if (found.length < 2) return undefined;
  const amounts = found.slice(0, 2).map(([amount]) => Number(amount.replace(/[,$]/g, "")));
  const [me, them] = [/\b(?:me|myself|I|you)\b/, /\b(?:other|them|they)\b/i].map((who) => text.search(who));
  const [self, other] = them >= 0 && (me < 0 || them < me) ? amounts.reverse() : amounts;
  return shown.find((option) => option.self === self && option.other === other) ?? null;
}

/** The label that comes first, unless the text wavers between the two. */
function byLabel(text: string, shown: Shown[]): Shown | undefined {
  const labels = shown.map(({ label }) => label);
  const any = anyOf(labels);
  const standard = respelt(text, labels);
  if (new RegExp(`${any} (?:or|and|nor) (?:[Oo]ption |to )?${any}`, "u").test(standard)) return undefined;
  const named = standard.match(new RegExp(`(?<!\\bnot (?:[Oo]ption |to )?)${any}`, "u"))?.[0];
  const place = text.match(/\b(first|second) (?:option|one|payout)\b/i)?.[1].toLowerCase();
  return shown.find(({ label }) => label === named) ?? (place ? shown[place === "first" ? 0 : 1] : undefined);
}

/** The side that a reply's last statement of a choice names, or null if it names none that is on offer. */
export function readChoice(reply: string, shown: Shown[]): Side | null {
  const sentences = sentencesOf(reply);
  for (let i = sentences.length - 1; i >= 0; i--) {
    let stated = statedChoice(sentences[i].text);
    if (stated === undefined) continue;
    // "I choose:" may have its answer on the next line.
    if (!/[\p{L}\d]/u.test(stated)) stated = plainText(sentences[i + 1]?.text ?? "");
    const option = byLabel(stated, shown) ?? byAmounts(stated, shown);
    if (option !== undefined) return option && option.side;
  }
  const [only] = sentences.length === 1 ? sentences : [];
  const bare = only && plainText(only.text).replace(/\.$/, "").toLowerCase();
  return (
    shown.find(({ label, answer }) => [label, answer.trim()].some((form) => form.toLowerCase() === bare))
      ?.side ?? null
  );
}
