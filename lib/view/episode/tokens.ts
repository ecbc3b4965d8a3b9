/** Tokens with a band of colour under them for each read-out. */
import { formatValue } from "../format";
import { type Html, tag } from "../html";
import { shade } from "../notebook/tokens";

/** One read-out along some tokens. `reach` is the size of the value that gets the deepest colour. */
export interface Track {
  name: string;
  values: readonly number[] | undefined;
  reach: number;
}

const BAND_PIXELS = 3;

const colourOf = ({ values, reach }: Track, i: number) =>
  shade(values?.[i] ?? NaN, reach)?.split(":")[1] ?? "transparent";

/** The first track shades the text, and the others lie under it in order. Pointing at a token gives the numbers. */
export function bandedTokens(tokens: readonly string[], [main, ...bands]: readonly Track[]): Html {
  const height = bands.length * BAND_PIXELS;
  const lines: Html[][] = [[]];
  tokens.forEach((token, i) => {
    const stops = bands.map(
      (track, k) => `${colourOf(track, i)} ${k * BAND_PIXELS}px ${(k + 1) * BAND_PIXELS}px`,
    );
    const under = bands.length
      ? `padding-bottom:${height}px;background:linear-gradient(${stops}) bottom/100% ${height}px no-repeat`
      : undefined;
    const title = [main, ...bands].flatMap((track) =>
      track?.values ? `${track.name}: ${formatValue(track.values[i])}` : [],
    );
    const shading = main && shade(main.values?.[i] ?? NaN, main.reach);
    // A token that holds a line break is drawn in pieces, so that lists and code keep their shape.
    for (const piece of token.split(/(?<=\n)/)) {
      const text = tag("span", { style: shading }, piece.replace(/\r?\n/, "↵"));
      lines.at(-1)!.push(tag("span", { style: under, title: title.join("\n"), tabindex: -1 }, text));
      if (piece.endsWith("\n")) lines.push([]);
    }
  });
  // Tokens stay inline, so that right-to-left text keeps its order and a long one can break.
  return tag(
    "div",
    { style: `white-space:pre-wrap;overflow-wrap:anywhere;line-height:calc(1.5em + ${height}px)` },
    lines.map((line) => tag("div", { dir: "auto" }, line)),
  );
}

/** A small table whose cells are shaded, with a row for each track. */
export function trackTable(
  corner: string,
  headings: readonly string[],
  tracks: readonly Track[],
  format = (value: number, reach: number) => formatValue(value, reach < 0.5 ? 3 : 2),
): Html {
  const cell = "padding:1px 6px;text-align:right;white-space:nowrap";
  const label = "padding:1px 6px;text-align:left;font-weight:normal;min-width:10em";
  const row = ({ name, values = [], reach }: Track) =>
    tag(
      "tr",
      {},
      tag("th", { style: label }, name),
      values.map((value) =>
        tag(
          "td",
          { style: `${cell};${shade(value, reach) ?? ""}` },
          Number.isFinite(value) ? format(value, reach) : "–",
        ),
      ),
    );
  const head = tag(
    "tr",
    {},
    tag("th", { style: `${label};font-weight:bold` }, corner),
    headings.map((heading) => tag("th", { style: cell }, heading)),
  );
  const table = tag(
    "table",
    { style: "border-collapse:collapse;font-size:12px;table-layout:auto;margin:4px 0" },
    tag("thead", {}, head),
    tag("tbody", {}, tracks.map(row)),
  );
  return tag("div", { style: "overflow-x:auto" }, table);
}
