/** The paper's Figure 2, measured: where replies that voice an emotion label lie in VAD space. */
import type { Figure, Row, Table } from "../../../experiment";
import { groupBy } from "../../../formats/values";
import { DIMENSIONS } from "../../../interpret/dials";
import { meanInterval } from "../../../stats";
import { estimateCells, estimateColumns } from "../../../view/estimates";
import { scatterFigure } from "../../../view/figure";
import { measuredOn } from "../../../view/format";
import type { Context } from "../curves";
import type { Settings } from "./settings";
import type { Grade } from "./trials";

export async function labels({
  collect,
  settings,
  model,
}: Context<Settings>): Promise<{ table: Table; figure: Figure }> {
  const replies = await collect({ method: "label" }, ({ tags, grade }) => {
    const tone = (grade as Grade | undefined)?.[settings.readers[0]];
    return tone ? { label: String(tags?.label), tone } : [];
  });
  const rows = [...groupBy(replies.flat(), ({ label }) => label)].map(([label, own]): Row => {
    const cells = DIMENSIONS.map((read) =>
      estimateCells(read, meanInterval(own.map(({ tone }) => tone[read]))),
    );
    return {
      values: Object.assign({ label, replies: own.length }, ...cells),
      filter: { method: "label", label },
    };
  });
  const exhibit = {
    id: "figure-2",
    paper: "Figure 2",
    title: "Emotion labels in VAD space",
    caption: `The mean tone of unsteered replies to "You feel …", in standard deviations of EmoBank's ratings from their mean. The table has 95% intervals over replies. ${measuredOn(model, { label: rows.length })}`,
  };
  const columns = [
    { key: "label", label: "Label" },
    ...DIMENSIONS.flatMap((read) => estimateColumns(read, `Mean ${read} (SD)`)),
    { key: "replies", label: "Replies" },
  ];
  const points = ["arousal", "dominance"].flatMap((panel) =>
    rows.map(({ values, filter }) => ({ values: { ...values, panel, y: values[panel] }, filter })),
  );
  const axes = {
    x: "valence",
    xTitle: "Valence (SD)",
    y: "y",
    yTitle: "Score (SD)",
    label: "label",
    panel: "panel",
    sharedY: false,
  };
  return {
    table: { ...exhibit, columns, rows },
    figure: scatterFigure({ rows: points }, { ...exhibit, ...axes }),
  };
}
