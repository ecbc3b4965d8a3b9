/** A chat as HTML, for the page and for a notebook's still. Styles are inline, since viewers drop style sheets. */
import { formatValue } from "../view/format";
import { type Html, tag } from "../view/html";
import { card, type Output } from "../view/notebook/display";
import { reachOf, shade } from "../view/notebook/tokens";
import { type Answer, type Chat, type Side, SIDES, type Turn } from "./chat";

const PROSE = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.6;text-align:left";
const CELL = "text-align:left;vertical-align:top;width:50%";

const valuesOf = ({ reply }: Answer, name: string): number[] => reply?.readOuts[name] ?? [];

function headingOf({ levels }: Turn, side: Side): string {
  if (side === "unsteered") return "Unsteered";
  const turned = Object.entries(levels).map(
    ([name, level]) => `${name} ${level > 0 ? "+" : "−"}${Math.abs(level)}`,
  );
  return `Steered: ${turned.join(", ") || "every slider is at 0"}`;
}

function noteOn(answer: Answer, name: string): string {
  const { state, reply, error } = answer;
  if (!reply) return error ?? (state === "stopped" ? "Stopped." : "Writing…");
  const values = valuesOf(answer, name);
  const mean = values.reduce((a, b) => a + b, 0) / values.length;
  const summary = values.length ? `Mean ${name}: ${formatValue(mean)}.` : "The reply is empty.";
  return reply.finish === "length" ? `${summary} Cut off at the length limit.` : summary;
}

/** A table for each turn, all shaded on one scale, and then the key to it. */
export function transcriptOf({ turns, settings: { shade: name } }: Chat): Html[] {
  const all = turns.flatMap((turn) => SIDES.flatMap((side) => valuesOf(turn[side], name)));
  const reach = reachOf(all);
  const shaded = (text: string, value: number) =>
    tag("span", { style: shade(value, reach), title: formatValue(value) }, text);
  const cell = (turn: Turn, side: Side) => {
    const answer = turn[side];
    const values = valuesOf(answer, name);
    const text = answer.reply?.tokens.map((token, i) => shaded(token, values[i])) ?? answer.text;
    return tag(
      "td",
      { class: `${side} ${answer.state}`, style: CELL },
      tag("b", {}, headingOf(turn, side)),
      tag("div", { dir: "auto", style: PROSE }, text),
      tag("small", {}, noteOn(answer, name)),
    );
  };
  const tables = turns.map((turn) =>
    tag(
      "table",
      { style: "width:100%;table-layout:fixed" },
      tag("thead", {}, tag("tr", {}, tag("th", { colspan: 2, dir: "auto", style: PROSE }, turn.message))),
      tag(
        "tbody",
        {},
        tag(
          "tr",
          {},
          SIDES.map((side) => cell(turn, side)),
        ),
      ),
    ),
  );
  if (!all.length) return tables;
  const [least, most] = [Math.min, Math.max]
    .map((pick) => all.reduce((a, b) => pick(a, b)))
    .map((value) => shaded(`\u00a0${formatValue(value)}\u00a0`, value));
  return [...tables, tag("p", {}, tag("small", {}, `Shaded by ${name}, from `, least, " to ", most, "."))];
}

const HINT =
  "Run the cell for its sliders. If Jupyter is on another computer, give playground a port, forward that over SSH, and open the result's .url.";

/** What a notebook stores. `mark` is a class by which the live page hides it. */
export function stillOf(chat: Chat, mark: string): Output {
  const { temperature, seed } = chat.settings;
  const about = `A still of the playground, on ${chat.model.info.id} with temperature ${temperature} and seed ${seed}.`;
  const lines = chat.turns.flatMap((turn) => [
    `> ${turn.message}`,
    ...SIDES.flatMap((side) => [`[${headingOf(turn, side)}]`, turn[side].error ?? turn[side].text]),
  ]);
  const footer = tag("p", {}, tag("small", {}, `${about} ${HINT}`));
  return card([...lines, about], tag("div", { class: mark }, transcriptOf(chat), footer));
}
