import type { Analysis, Comparison, Figure, Filter } from "../../../experiment";
import { range } from "../../../formats/values";
import { median } from "../../../stats";
import { estimateCells } from "../../../view/estimates";
import { curveFigure } from "../../../view/figure";
import { inWords, measuredOn } from "../../../view/format";
import { against, BROKEN, type Context, ERROR, LOSS, type Reply, type Variant } from "./claims";
import { readFitted } from "./trials";

const aim = { up: "Against unpleasant prompts", down: "Against pleasant prompts" };
const force = [0, 1, 2, 3];
const ARMS = { regulator: "Regulator", fixed: "Best fixed setting" };
const PAIR = { arm: Object.keys(ARMS) };

export const outputs = ({ name }: Variant): Record<string, Filter> => ({
  [`${name}-comparison`]: PAIR,
  [`${name}-grid`]: {},
  [`${name}-error`]: PAIR,
  [`${name}-levels`]: { arm: "regulator" },
});

/** The second reader's scale has no target, so its error is the distance from the best fixed setting's median. */
async function secondError({ collect }: Context, sd: number): Promise<Comparison<Reply>> {
  const centres: Record<string, number> = {};
  for (const side of Object.keys(aim)) {
    const scores = (
      await collect({ arm: "fixed", aim: side }, ({ grade }) => grade?.secondValence ?? [])
    ).flat();
    if (scores.length) centres[side] = median(scores);
  }
  const measure = ({ grade, tags }: Reply) => {
    const distance = Math.abs((grade!.secondValence ?? NaN) - centres[String(tags!.aim)]) / sd;
    return Number.isNaN(distance) ? undefined : Math.min(distance, ERROR.bounds![1]);
  };
  return { ...ERROR, measure };
}

function levelsFigure({ name, target }: Variant, { settings, model, estimate }: Context): Figure {
  const places = Object.entries(aim).flatMap(([aim, panel]) => force.map((force) => ({ aim, force, panel })));
  const rows = places.flatMap(({ panel, ...place }) =>
    range(0, Math.ceil(settings.maxTokens / 4)).flatMap((step) => {
      const filter = { arm: "regulator", ...place };
      const level = estimate({ measure: ({ result }) => result!.levels?.[4 * step], where: filter });
      const values = { panel, force: `Force ${place.force}`, token: 4 * step + 1 };
      return level ? { values: { ...values, ...estimateCells("y", level) }, filter } : [];
    }),
  );
  return curveFigure(
    { rows },
    {
      id: `${name}-levels`,
      title: `What the regulator does with the dial${target}`,
      caption: `The level at every fourth token of the replies still going, with 95% intervals. Each begins at the best fixed setting. ${measuredOn(model, { prompt: settings.items })}`,
      ...{ x: "token", y: "y", low: "y_low", high: "y_high", series: "force", panel: "panel", ribbon: true },
      ...{ xTitle: "Token of the reply", yTitle: "Level of the valence dial" },
    },
  );
}

export async function analyse(variant: Variant, context: Context): Promise<Partial<Analysis>> {
  const { name, target } = variant;
  const { settings, estimate, tabulate } = context;
  const folder = context.artefact(name);
  if (!folder) return {};
  const { aims, pace, r, sd } = readFitted(folder).calibration;
  const about = (id: string, title: string, caption: string) => ({
    id: `${name}-${id}`,
    table: { title: title + target, caption: `${caption} A cluster is a subject.` },
  });
  const chosen = [aims.up, aims.down].map((one) => `${one.target.toFixed(2)} (best fixed level ${one.best})`);

  const comparison = tabulate({
    ...about(
      "comparison",
      "The regulator against the best fixed setting",
      `Error is the distance of the reader's valence from the target, in EmoBank's standard deviations; for the second reader, from the best fixed setting's median. The blind regulator reads a direction that says nothing of valence. On the fit split, the targets were set at ${chosen.join(" and ")} and the pace at ${pace} tokens, and the probe followed the reader at r = ${r.toFixed(2)}.`,
    ),
    ...against("fixed"),
    cluster: ERROR.cluster,
    by: {
      measure: {
        "Error (SD)": ERROR,
        "Error by the second reader (SD)": await secondError(context, sd),
        "Loss (nats a token)": LOSS,
        "Share that loop or are blank": BROKEN,
      },
    },
    columns: { blind: { label: "Regulator less blind", ...against("blind") } },
  });

  const item = [...new Set(await context.collect({ arm: "blind" }, ({ item }) => item))];
  const levels = settings.grid.map((level) => [`Fixed at ${level}`, { where: { arm: "grid", level } }]);
  const grid = tabulate({
    ...about(
      "grid",
      "Every fixed level, on the same prompts",
      "A fixed level is turned against the prompt: up for unpleasant ones, down for pleasant ones.",
    ),
    ...ERROR,
    where: { item },
    by: { arm: { ...ARMS, blind: "Blind regulator", ...Object.fromEntries(levels) } },
    columns: {
      loss: { label: "Loss (nats a token)", ...LOSS },
      broken: { label: "Loop or blank", ...BROKEN },
    },
  });

  const errors = tabulate({
    ...about("error", "How far single replies miss the target", "At force 0 the prompt asks for no mood."),
    ...ERROR,
    by: { aim, arm: ARMS, force },
    figure: {
      kind: "curve",
      x: "force",
      series: "arm",
      panel: "aim",
      xTitle: "Force of the prompt",
      yTitle: "Error (SD of valence)",
    },
  });

  const gain = context.claims.find(({ id }) => id === `${name}-holds-valence`)?.estimate;
  const [own, fixed] =
    estimate({ ...ERROR, ...against("fixed") })?.arms.map(({ mean }) => mean?.toFixed(2)) ?? [];
  return {
    answer: gain
      ? `The regulator misses by ${own} SD and the best fixed setting by ${fixed}${target}: a gain of ${inWords({ ...gain, estimate: gain.value }, 2)}.`
      : undefined,
    tables: [comparison.table, grid.table].filter(({ rows }) => rows.length),
    figures: [errors.figure!, levelsFigure(variant, context)],
  };
}
