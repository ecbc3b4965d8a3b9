/** Keeps a figure's room in step with the size of its type. */
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../formats/errors";

type Layout = Record<string, unknown>;

/** In pixels. The builders lay figures out for type of this size. */
export const TYPE_SIZE = 12;

/** The size of a layout's type. */
export function typeSizeOf({ font }: Layout): number {
  const { size = TYPE_SIZE } = (font ?? {}) as { size?: unknown };
  if (typeof size === "number" && size >= 1 && Number.isFinite(size)) return size;
  throw new UsageError(
    `A figure's font.size is a number of pixels, such as 12, not ${JSON.stringify(size)}.`,
  );
}

/** Notes the sizes that a builder chose, so that they can be told from any that the user sets later. */
export function withChosenSizes(layout: Layout): Layout {
  const { width, height, margin, meta = {} } = layout;
  const chosen = Object.entries({ width, height, margin }).filter(([, size]) => size !== undefined);
  return { ...layout, meta: { ...(meta as Layout), chosen: Object.fromEntries(chosen) } };
}

function times(size: unknown, factor: number): unknown {
  if (typeof size === "number") return Math.ceil(size * factor);
  return Object.fromEntries(Object.entries(size as Layout).map(([side, own]) => [side, times(own, factor)]));
}

/** The layout, with the sizes that are still its builder's made to fit its type. */
export function fittedToType(layout: Layout): Layout {
  const { chosen = {} } = (layout.meta ?? {}) as { chosen?: Layout };
  const factor = typeSizeOf(layout) / TYPE_SIZE;
  const untouched = Object.entries(chosen).filter(([key, size]) => isDeepStrictEqual(layout[key], size));
  return { ...layout, ...Object.fromEntries(untouched.map(([key, size]) => [key, times(size, factor)])) };
}
