import type { AcrossRuns, Row, StoredStudy } from "../../../experiment";
import { formatCount } from "../../../view/format";
import { curvesFigure } from "../curves";
import { listed } from "../wording";
import { LABELS } from "./measures";

/** Figure 11: the same curves on each model. */
export function compare(runs: StoredStudy[]): Partial<AcrossRuns> {
  const tableOf = ({ tables }: StoredStudy, wanted: string) => tables.find(({ id }) => id === wanted);
  const ids = runs.map(({ manifest }) => manifest.model.id);
  const nameOf = (run: number): string => {
    const name = (id: string): string => id.split("/").at(-1)!;
    return ids.filter((id) => name(id) === name(ids[run])).length > 1
      ? `${name(ids[run])}, run ${run + 1}`
      : name(ids[run]);
  };
  const gathered = (id: string) =>
    runs.flatMap((study, run) =>
      (tableOf(study, id)?.rows ?? [])
        .filter(({ values }) =>
          [LABELS.success, LABELS.validity, LABELS.probability].includes(String(values.measure)),
        )
        .map((row): Row & { run: number } => ({
          ...row,
          run,
          values: { model: nameOf(run), ...row.values },
        })),
    );
  const [points, shapes] = [gathered("objective-curves"), gathered("objective-shapes")];
  const steered = [...new Set(shapes.map(({ run }) => run))];
  if (steered.length < 2) return {};
  const sizes = steered.map((run) => {
    const problems = Math.max(
      ...points.filter((row) => row.run === run).map(({ values }) => Number(values.n)),
    );
    return `${ids[run]} (n = ${formatCount(problems, "problem")})`;
  });
  const failed = runs.flatMap(({ notes }) =>
    notes.flatMap((note) => /^The \w+ dial failed its check on [^:]+/.exec(note)?.[0].concat(". ") ?? []),
  );
  const caption = `Each model has its own dials. ${failed.join("")}Measured on ${listed(sizes)}.`;
  const rows = points.map((row) => ({
    ...row,
    values: { ...row.values, measure: `${row.values.model}: ${row.values.measure}` },
  }));
  const { columns } = tableOf(runs[steered[0]], "objective-shapes")!;
  return {
    tables: [
      {
        id: "models",
        title: "Reasoning on each model: trends and inverted Us",
        paper: "Figure 11",
        caption: `Net values have the effect of random directions taken off. Brackets hold 95% intervals. ${caption}`,
        columns: [{ key: "model", label: "Model" }, ...columns],
        rows: shapes,
      },
    ],
    figures: [
      curvesFigure([{ rows }], {
        id: "figure-11",
        paper: "Figure 11",
        title: "Reasoning on each model",
        caption,
        sharedY: true,
      }),
    ],
  };
}
