import type { Plot } from "./theme";

type Layout = Plot["layout"];

const ROW_HEIGHT = 300;

/** Plotly's name for the axis of the panel with this index: `x`, `x2`, `x3`. */
export function axisName(axis: string, panel: number): string {
  return panel ? `${axis}${panel + 1}` : axis;
}

/** Sets a layout's panels `columns` abreast, with the first panel's y title at the start of each row. */
export function arrangePanels(layout: Layout, count: number, columns: number): Layout {
  const rows = Math.ceil(count / columns);
  const { title } = (layout.yaxis ?? {}) as Layout;
  const arranged: Layout = {
    ...layout,
    height: ROW_HEIGHT * rows + 50,
    grid: { rows, columns, pattern: "independent", xgap: 0.18, ygap: 0.32 },
  };
  for (let panel = columns; panel < count; panel += columns) {
    const name = axisName("yaxis", panel);
    arranged[name] = { title, ...(layout[name] as Layout) };
  }
  return arranged;
}

/** For a figure of panels abreast: a layout with one below the other, and the width under which it is needed. */
export function stackPanels(layout: Layout): { layout: Layout; below: number } | undefined {
  const { columns = 1, pattern } = (layout.grid ?? {}) as { columns?: number; pattern?: string };
  if (columns < 2 || pattern !== "independent") return undefined;
  const count = Object.keys(layout).filter((key) => /^xaxis\d*$/.test(key)).length;
  return count < 2 ? undefined : { layout: arrangePanels(layout, count, 1), below: columns * 220 };
}
