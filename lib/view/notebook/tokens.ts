/** Text whose tokens are shaded by a number. */
import { UsageError } from "../../formats/errors";
import type { Reply } from "../../model/types";
import { sameLength } from "../../stats/check";
import { BLUE, RED, translucent } from "../figure/theme";
import { formatValue } from "../format";
import { tag, type Html } from "../html";
import { card } from "./cards";
import type { Output } from "./display";

/** An SAE latent with the texts on which it fires most. */
export interface FeatureCard {
  latent: number;
  examples: readonly { activation: number; tokens: readonly string[]; activations: ArrayLike<number> }[];
}

/** Any text with a number for each token. */
export interface ShadedTokens {
  tokens: readonly string[];
  values: ArrayLike<number>;
  /** What the numbers are. */
  name?: string;
}

export const PROSE = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.7;text-align:left";

/** The largest size among the values, which gets the deepest shade. */
export const reachOf = (values: readonly number[]): number =>
  values.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);

export function shade(value: number, reach: number): string | undefined {
  if (!Number.isFinite(value) || Math.abs(value) <= reach / 100) return undefined;
  return `background-color:${translucent(value > 0 ? RED : BLUE, (0.6 * Math.abs(value)) / reach)}`;
}

export function shaded(
  tokens: readonly string[],
  values: ArrayLike<number>,
  reach: number,
  centre = 0,
): Html[] {
  return tokens.map((token, i) =>
    tag("span", { style: shade(values[i] - centre, reach), title: formatValue(values[i]) }, token),
  );
}

/** A token with its white space made plain to see, in signs that the figures' font has. */
export function visible(token: string): string {
  return token.replaceAll(" ", "·").replace(/\r?\n/g, "\\n").replaceAll("\t", "\\t");
}

/** Tokens on a scale from 0 to their largest value, with a key. One with no number is left plain. */
export function tokensCard({ tokens, values, name = "value" }: ShadedTokens, ending = ""): Output {
  sameLength("tokens and values", tokens, values);
  const text = tokens.join("");
  const known = Array.from(values).filter(Number.isFinite);
  if (!known.length) return textCard(text, ending);
  const reach = reachOf(known);
  const [least, most] = [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b)));
  const swatch = (value: number) =>
    tag("span", { style: shade(value, reach) }, `\u00a0${formatValue(value)}\u00a0`);
  return card(
    [text, `${name}: ${formatValue(least)} to ${formatValue(most)}`, ending],
    tag("div", { style: PROSE }, shaded(tokens, values, reach)),
    tag(
      "p",
      {},
      tag("small", {}, `Shaded by ${name}, from `, swatch(least), " to ", swatch(most), `. ${ending}`),
    ),
  );
}

function textCard(text: string, ending: string): Output {
  return card(
    [text, ending],
    tag("div", { style: PROSE }, text),
    ending && tag("p", {}, tag("small", {}, ending)),
  );
}

/** A reply, shaded by the named read-out, or by its first. */
export function replyCard({ raw, tokens, readOuts, finish }: Reply, readOut: string | undefined): Output {
  const names = Object.keys(readOuts);
  if (readOut !== undefined && !names.includes(readOut)) {
    const has = names.length ? `It has: ${names.join(", ")}.` : "Ask for one with the option `read`.";
    throw new UsageError(`This reply has no read-out "${readOut}". ${has}`);
  }
  const name = readOut ?? names[0];
  const ending = finish === "length" ? "Cut off at the length limit." : "";
  if (name === undefined || !tokens.length) return textCard(raw, ending);
  return tokensCard({ tokens, values: readOuts[name], name }, ending);
}

/** A latent's top examples, on one scale. Plain text marks each one's strongest token as «token». */
export function featureCard({ latent, examples }: FeatureCard): Output {
  const reach = reachOf(examples.flatMap(({ activations }) => Array.from(activations)));
  const title = examples.length ? `Latent ${latent}` : `Latent ${latent} fired on none of the texts.`;
  const lines = examples.map(({ activation, tokens, activations }) => {
    const values = Array.from(activations);
    const peak = values.indexOf(reachOf(values));
    const text = tokens.map((token, i) => (i === peak ? `«${token}»` : token)).join("");
    return `${formatValue(activation).padStart(8)}  ${text.replace(/\r?\n/g, "↵")}`;
  });
  const rows = examples.map(({ activation, tokens, activations }) =>
    tag(
      "tr",
      {},
      tag("td", {}, formatValue(activation)),
      tag("td", { style: PROSE }, shaded(tokens, activations, reach)),
    ),
  );
  return card([title, ...lines], tag("p", {}, tag("b", {}, title)), tag("table", {}, tag("tbody", {}, rows)));
}
