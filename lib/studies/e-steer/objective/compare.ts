import type { AcrossRuns, StoredStudy } from "../../../experiment";
import { curvesFigure, rowsOf, sampleOf } from "../curves";
import { basic, MAIN } from "./measures";

/** Figure 11: the same curves on each model. */
export function compare(runs: StoredStudy[]): Partial<AcrossRuns> {
  const names = runs.map(({ manifest }) => manifest.model.id.split("/").at(-1));
  const tableOf = ({ tables }: StoredStudy, wanted: string) => tables.find(({ id }) => id === wanted);
  const gathered = (id: string) =>
    runs.map((study, run) => {
      const model =
        names.filter((name) => name === names[run]).length > 1 ? `${names[run]}, run ${run + 1}` : names[run];
      return rowsOf(tableOf(study, id) ?? { rows: [] }, Object.keys(basic(MAIN))).map((row) => ({
        ...row,
        run,
        values: { ...row.values, measure: `${model}: ${row.values.measure}` },
      }));
    });
  const [points, shapes] = [gathered("objective-curves"), gathered("objective-shapes")];
  const steered = [...runs.keys()].filter((run) => shapes[run].length);
  if (steered.length < 2) return {};
  const failed = runs.flatMap(({ notes }) =>
    notes.flatMap((note) => /^The \w+ dial failed its check on [^:]+/.exec(note)?.[0].concat(".") ?? []),
  );
  const samples = steered.map((run) => sampleOf(runs[run].manifest.model, points[run], "problem"));
  const exhibit = {
    paper: "Figure 11",
    title: "Reasoning on each model",
    caption: ["Each model has its own dials, and the tasks of its own run.", ...failed, ...samples].join(" "),
  };
  const { columns } = tableOf(runs[steered[0]], "objective-shapes")!;
  return {
    tables: [{ ...exhibit, id: "models", columns, rows: shapes.flat() }],
    figures: [curvesFigure(points.flat(), { ...exhibit, id: "figure-11", sharedY: true })],
  };
}
