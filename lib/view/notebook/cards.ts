/** Tables, claims and figures as a cell's output. Styles are inline, since viewers drop style sheets. */
import { type Claim, type Figure, remarksOn, type Table, verdictWord } from "../../experiment";
import { messageOf } from "../../formats/errors";
import { themed } from "../figure";
import { formatEstimate, formatInterval, formatReported, formatTitle } from "../format";
import { type RowsOrFrame, tableOf } from "../frame/table";
import { tag } from "../html";
import { toPng } from "../picture";
import { tidy } from "../rows";
import { formatTable, tableCaption, tableHtml, tableText } from "../table";
import { card, type Output } from "./display";

type Captions = Partial<Pick<Table, "title" | "caption" | "paper">>;

export { card };

const titleOf = ({ title, paper }: Captions) => title && formatTitle({ title, paper });

/** The first `limit` rows of a table or a frame, between its title and its caption. */
export function tableCard(data: RowsOrFrame, limit: number): Output {
  const table = tableOf(data);
  const title = titleOf(table);
  const caption = table.caption && tableCaption(table.caption, table.columns);
  const shown = formatTable(table, limit);
  const below = [caption, shown.note].filter(Boolean).join(" ");
  return card(
    [title, tableText(shown) || "No rows.", below],
    title && tag("p", {}, tag("b", {}, title)),
    shown.headings.length ? tableHtml(shown) : tag("p", {}, "No rows."),
    below && tag("p", {}, below),
  );
}

/** Claims as one table: reported, measured, verdict. */
export function claimsCard(claims: readonly Claim[]): Output {
  const rows = claims.map((claim) => ({
    Claim: `${claim.statement}${claim.primary ? "" : " (exploratory)"}`,
    ...(claims.some(({ reported }) => reported) && { Reported: formatReported(claim) }),
    Measured: claim.estimate ? `${formatEstimate(claim.estimate)} (${formatInterval(claim.estimate)})` : "–",
    Verdict: [verdictWord(claim), remarksOn(claim).join(" ")].filter(Boolean).join(": "),
  }));
  const text = rows.map((row) =>
    Object.entries(row)
      .map(([name, value]) => `${name}: ${value}`)
      .join("\n"),
  );
  return card([text.join("\n\n")], tableHtml(formatTable(tidy(rows), Infinity)));
}

/** What stands for a figure where there is only text. */
export function figureText(figure: Captions): string {
  return [`[figure] ${titleOf(figure) ?? ""}`.trim(), figure.caption].filter(Boolean).join("\n");
}

/** Only a report can follow a point's link to its trials, and the links may outweigh the figure. */
function unlinked(figure: Figure): Figure {
  const isLink = (entry: unknown) => Object.hasOwn(Object(entry), "filter");
  const data = figure.data.map((trace) => {
    const { customdata, ...rest } = trace;
    return [customdata].flat(3).some(isLink) ? rest : trace;
  });
  return { ...figure, data };
}

/** The figure for Plotly's extension, with a picture for viewers that lack it; then its caption. */
export function figureCards(figure: Figure): Output[] {
  const [title, caption] = [titleOf(figure), figure.caption];
  // Plotly's toolbar would otherwise offer to upload the figure.
  const plot = { ...themed(unlinked(figure)), config: { displaylogo: false, showSendToCloud: false } };
  const output: Output = {
    data: { "application/vnd.plotly.v1+json": plot, "text/plain": figureText({ title }) },
  };
  let lack = "";
  try {
    // Plotly's extension shows the picture pixel for pixel until the pointer reaches it.
    output.data["image/png"] = toPng(figure, { scale: 1 }).toString("base64");
  } catch (error) {
    lack = `No static picture: ${messageOf(error).split("\n")[0]}`;
  }
  const below = [caption, lack].filter(Boolean).join(" ");
  if (!title && !below) return [output];
  return [
    output,
    card([title, below], tag("p", {}, title && [tag("b", {}, title.replace(/[^.?!]$/, "$&.")), " "], below)),
  ];
}
