/** Attributions, patching sweeps, tokens and weights, as the figures and tables that show them. */
import type { Figure } from "../../experiment";
import type { Tensor } from "../../formats/tensor";
import type { Attribution, PatchSweep } from "../../interpret/circuits";
import type { Tokens } from "../../model/types";
import { sum } from "../../stats/describe";
import { heatmapFigure } from "../figure";
import { formatNumber } from "../format";
import { visible } from "./tokens";

const LARGEST = 6;

const largest = <T>(rows: T[], sizeOf: (row: T) => number): T[] =>
  rows.toSorted((a, b) => Math.abs(sizeOf(b)) - Math.abs(sizeOf(a))).slice(0, LARGEST);

const blockMap = (
  cells: object[],
  words: { xTitle: string; title: string; caption: string; valueTitle: string },
): Figure =>
  heatmapFigure(cells as Record<string, string | number>[], {
    x: "place",
    y: "block",
    value: "value",
    yTitle: "Block",
    digits: 1,
    ...words,
  });

export function attributionParts({ metric, total, parts }: Attribution): unknown[] {
  const cells = parts.flatMap(({ block, head, value }) =>
    block === undefined ? [] : { block: String(block), place: String(head ?? "MLP"), value },
  );
  const others = parts.filter(({ block }) => block === undefined);
  const shares = [
    { name: "heads", value: sum(cells.filter(({ place }) => place !== "MLP").map(({ value }) => value)) },
    { name: "MLPs", value: sum(cells.filter(({ place }) => place === "MLP").map(({ value }) => value)) },
    ...others,
  ].map(({ name, value }) => `${name} ${formatNumber(value, 2)}`);
  return [
    blockMap(cells, {
      xTitle: "Head",
      valueTitle: "Logits",
      title: "Direct logit attribution",
      caption: `What each part adds to ${metric}. The total is ${formatNumber(total, 2)}: ${shares.join(", ")}.`,
    }),
    largest(parts, ({ value }) => value).map(({ name, value }) => ({ "Largest parts": name, Logits: value })),
  ];
}

export function sweepParts({
  hook,
  by,
  metric,
  clean,
  corrupt,
  blocks,
  tokens,
  from,
  values,
}: PatchSweep): unknown[] {
  const placeOf = (column: number) =>
    by === "head" ? String(column) : `${from + column} ${visible(tokens[column])}`;
  const cells = values.flatMap((line, row) =>
    line.map((value, column) => ({
      block: String(blocks[row]),
      place: placeOf(column),
      value: value - corrupt,
    })),
  );
  const xTitle = by === "head" ? "Head" : "Position";
  return [
    blockMap(cells, {
      xTitle,
      valueTitle: "Change",
      title: `Patching ${hook} from the clean run`,
      caption:
        `The change in ${metric}, which with no patch is ${formatNumber(corrupt, 2)} in the corrupt run and ` +
        `${formatNumber(clean, 2)} in the clean one. A change of ${formatNumber(clean - corrupt, 2)} restores it all.`,
    }),
    largest(cells, ({ value }) => value).map(({ block, place, value }) => ({
      Block: block,
      [xTitle]: place,
      Change: value,
    })),
  ];
}

export function tokenRows({ from, ids, tokens }: Tokens): object[] {
  // As text, an id gets no thousands separator.
  return ids.map((id, i) => ({ Position: from + i, Token: visible(tokens[i]), Id: String(id) }));
}

export function tensorText({ shape, data }: Tensor): string {
  const first = Array.from(data.subarray(0, LARGEST), (value) => formatNumber(value)).join(", ");
  return `A tensor of shape [${shape.join(", ")}]: ${first}${data.length > LARGEST ? ", …" : ""}`;
}
