import { groupBy } from "../../formats/values";
import type { Lens, LensReading } from "../../interpret/lens";
import { formatNumber } from "../format";
import { tag } from "../html";
import { tidy } from "../rows";
import { formatTable, tableText } from "../table";
import { card } from "./cards";
import type { Output } from "./display";
import { shade, visible } from "./tokens";

interface Cell {
  text: string;
  probability?: number;
}

const PADDING = "padding:2px 8px;text-align:right";

const candidate = ({ token, probability }: LensReading["top"][number]): Cell => ({
  text: `${visible(token)} ${formatNumber(100 * probability, 0)}%`,
  probability,
});

/** A row for each block. It has each position's top prediction, or if there is one position, all of them. */
export function lensCard({ from, tokens, readings }: Lens): Output {
  const several = tokens.length > 1;
  const [first] = readings;
  const headings = several
    ? tokens.map((token, i) => `${from + i} ${visible(token)} →`)
    : [...first.top.map((_, i) => `Top ${i + 1}`), `Rank of ${visible(first.final.token)}`];
  const lines = [...groupBy(readings, ({ block }) => block)].map(([block, along]): Cell[] => [
    { text: String(block) },
    ...(several
      ? along.map(({ top }) => candidate(top[0]))
      : [...along[0].top.map(candidate), { text: String(along[0].final.rank) }]),
  ]);
  const labels = ["Block", ...headings];
  const after = several ? "each token" : `"${tokens[0]}"`;
  const caption = `The next token after ${after}, as read after each block. Darker is likelier; · is a space.`;

  const rows = lines.map((cells) => Object.fromEntries(cells.map(({ text }, i) => [labels[i], text])));
  const cell = ({ text, probability = 0 }: Cell) =>
    tag("td", { style: `${PADDING};${shade(probability, 1) ?? ""}` }, text);
  const head = labels.map((label) => tag("th", { scope: "col", style: PADDING }, label));
  const body = lines.map((cells) => tag("tr", {}, cells.map(cell)));
  const table = tag(
    "table",
    { style: "white-space:nowrap;table-layout:auto;border-collapse:collapse" },
    tag("thead", {}, tag("tr", {}, head)),
    tag("tbody", {}, body),
  );
  return card(
    [tableText(formatTable(tidy(rows), Infinity)), caption],
    tag("div", { style: "overflow-x:auto" }, table),
    tag("p", {}, caption),
  );
}
