/** A feature's dashboard, and a ranking whose rows open to them. Both are plain HTML, which every viewer keeps. */
import type { Dashboard, LatentRanking } from "../../interpret/features";
import { BLUE, GREY, translucent } from "../figure/theme";
import { formatCount, formatNumber } from "../format";
import { type Html, tag } from "../html";
import { tidy } from "../rows";
import { formatTable, tableHtml, tableText } from "../table";
import { card } from "./cards";
import type { Output } from "./display";
import { PROSE, reachOf, shaded, visible } from "./tokens";

interface Section {
  title: string;
  text: string;
  html: Html;
}

type Example = Dashboard["top"][number];

/** How many tokens are shown on each side of a text's peak. */
const CONTEXT = 24;
const [BAR_WIDTH, BAR_HEIGHT] = [14, 80];
const LEVELS = " ▁▂▃▄▅▆▇█";
const LEFT = "text-align:left;vertical-align:top;padding:2px 8px";

const peakOf = ({ activation, activations }: Example): number => activations.indexOf(activation);

/** The tokens round a text's peak, and the same as plain text with the peak as «token». */
function excerpt(example: Example, context: number) {
  const peak = peakOf(example);
  const [from, to] = [Math.max(0, peak - context), peak + context + 1];
  const [before, after] = [from > 0, to < example.tokens.length].map((cut) => (cut ? "…" : ""));
  const tokens = example.tokens.slice(from, to).map((token) => token.replace(/\r?\n/g, "↵"));
  const marked = tokens.map((token, i) => (from + i === peak ? `«${token}»` : token)).join("");
  return {
    before,
    after,
    tokens,
    values: example.activations.slice(from, to),
    text: before + marked + after,
  };
}

function examplesSection(title: string, examples: Example[], { top, bottom, summary }: Dashboard): Section[] {
  if (!examples.length) return [];
  // A direction's values may all lie far from 0.
  const centre = summary.density === undefined ? summary.median : 0;
  const reach = reachOf([...top, ...bottom].map(({ activation }) => activation - centre));
  const shown = examples.map((example) => ({
    peak: formatNumber(example.activation),
    ...excerpt(example, CONTEXT),
  }));
  const rows = shown.map(({ peak, before, tokens, values, after }) =>
    tag(
      "tr",
      {},
      tag("td", { style: LEFT }, peak),
      tag("td", { style: PROSE }, before, shaded(tokens, values, reach, centre), after),
    ),
  );
  const text = shown.map(({ peak, text }) => `${peak.padStart(8)}  ${text}`).join("\n");
  return [{ title, text, html: tag("table", {}, tag("tbody", {}, rows)) }];
}

function histogramSection({ histogram: { edges, counts }, summary }: Dashboard): Section[] {
  if (!counts.length) return [];
  const most = Math.max(...counts);
  // The rare high values matter most, and would not show on a linear scale.
  const heights = counts.map((count) => Math.log1p(count) / Math.log1p(most));
  const [from, to] = [edges[0], edges.at(-1)!].map((edge) => formatNumber(edge));
  const bars = heights.map((height, i) =>
    tag("span", {
      title: `${formatNumber(edges[i])} to ${formatNumber(edges[i + 1])}: ${formatCount(counts[i], "token")}`,
      style: `display:inline-block;vertical-align:bottom;margin-right:1px;width:${BAR_WIDTH - 1}px;height:${Math.round(BAR_HEIGHT * height)}px;background-color:${translucent(BLUE, 0.7)}`,
    }),
  );
  const which = summary.density === undefined ? "Values" : "Values where it fires";
  return [
    {
      title: `${which}, on a log scale up to ${formatCount(most, "token")}`,
      text: `${from} ${heights.map((height) => LEVELS[Math.ceil(8 * height)]).join("")} ${to}`,
      html: tag(
        "div",
        { style: "white-space:nowrap" },
        `${from} `,
        tag("span", { style: `display:inline-block;border-bottom:1px solid ${GREY}` }, bars),
        ` ${to}`,
      ),
    },
  ];
}

function tokensSection(title: string, effects: Dashboard["raised"]): Section[] {
  if (!effects.length) return [];
  const shown = effects.map(({ token, logit }) => [visible(token), formatNumber(logit)]);
  const html = shown.map(([token, logit]) => [
    tag(
      "span",
      { style: "white-space:nowrap;margin-right:1em" },
      tag("code", {}, token),
      " ",
      tag("small", {}, logit),
    ),
    " ",
  ]);
  return [{ title, text: shown.map((pair) => pair.join(" ")).join("   "), html: tag("div", {}, html) }];
}

function repliesSections({ replies }: Dashboard): Section[] {
  return [...new Set(replies.map(({ prompt }) => prompt))].map((prompt) => {
    const rows = replies
      .filter((reply) => reply.prompt === prompt)
      .map(({ strength, perplexity, text }) => ({ Strength: strength, Perplexity: perplexity, Reply: text }));
    const table = formatTable(tidy(rows), Infinity);
    return { title: `Steered after "${prompt}"`, text: tableText(table), html: tableHtml(table) };
  });
}

function summaryOf({ hook, model, summary: { tokens, median, density } }: Dashboard): string {
  const read = formatCount(tokens, "token");
  const values =
    density === undefined
      ? `Its median on ${read} is ${formatNumber(median)}, and shading starts there.`
      : `It fires on ${formatNumber(100 * density)}% of ${read}.`;
  return `At ${hook} of ${model}. ${values}`;
}

function bodyOf(dashboard: Dashboard): { text: string[]; html: Html[] } {
  const sections = [
    ...examplesSection("Highest texts", dashboard.top, dashboard),
    ...examplesSection("Lowest texts", dashboard.bottom, dashboard),
    ...histogramSection(dashboard),
    ...tokensSection("Raises the logits of", dashboard.raised),
    ...tokensSection("Lowers the logits of", dashboard.lowered),
    ...repliesSections(dashboard),
  ];
  const heading = (title: string) => tag("p", { style: "margin:0.8em 0 0.2em" }, tag("b", {}, title));
  return {
    text: [summaryOf(dashboard), ...sections.map(({ title, text }) => `\n${title}\n${text}`)],
    html: [
      tag("p", {}, summaryOf(dashboard)),
      ...sections.flatMap(({ title, html }) => [heading(title), html]),
    ],
  };
}

export function dashboardCard(dashboard: Dashboard): Output {
  const { text, html } = bodyOf(dashboard);
  return card([dashboard.name, ...text], tag("h4", {}, dashboard.name), ...html);
}

export function rankingCard({ source, ranked }: LatentRanking): Output {
  const place = `at ${source.hook} of ${source.model}`;
  if (!ranked.length) {
    const none = `No latent ${place} differs steadily between the two sides. More examples may find some.`;
    return card([none], tag("p", {}, none));
  }
  const rows = ranked.map(({ latent, difference, agreement, dashboard: { top, bottom } }) => {
    const [example] = [...top, ...bottom];
    return {
      Latent: latent,
      Difference: difference,
      Agreement: agreement,
      "Strongest on": example ? excerpt(example, 4).text : "",
    };
  });
  const table = formatTable(tidy(rows), Infinity);
  const line = (cells: string[]) =>
    cells.map((cell, i) =>
      tag("span", { style: i < 3 ? "display:inline-block;width:6.5em" : undefined }, cell),
    );
  const opening = ranked.map(({ dashboard }, i) =>
    tag(
      "details",
      {},
      tag("summary", { style: "cursor:pointer;padding:2px 0" }, line(table.rows[i].cells)),
      tag(
        "div",
        { style: `margin:0.5em 0 1em 0.3em;padding-left:1em;border-left:2px solid ${GREY}` },
        bodyOf(dashboard).html,
      ),
    ),
  );
  const caption = `Latents ${place}, by their mean on the high side less that on the low. Agreement is the share of pairs that differ that way.`;
  return card(
    [tableText(table), `${caption} Each of ranked has its dashboard.`],
    tag("div", { style: "margin-left:1.1em" }, tag("b", {}, line(table.headings))),
    ...opening,
    tag("p", {}, `${caption} Select a row to open its dashboard.`),
  );
}
