/** Markup that is safe to put in a page as it is. */
export class Html {
  constructor(readonly markup: string) {}
}

type Part = Html | string | number | false | null | undefined | readonly Part[];

/** Makes text safe inside an element or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(markupOf).join("");
  return part == null || part === false ? "" : escapeHtml(String(part));
}

/**
 * An element. Attributes and children are escaped unless they are `Html` already, so text cannot become
 * markup by oversight. Absent values and `false` are left out.
 */
export function tag(
  name: string,
  attributes: Record<string, string | number | false | undefined>,
  ...children: Part[]
): Html {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined && value !== false);
  const opening = name + pairs.map(([key, value]) => ` ${key}="${markupOf(value)}"`).join("");
  return new Html(`<${opening}>${markupOf(children)}</${name}>`);
}

export function list(entries: Part[]): Html {
  return tag(
    "ul",
    {},
    entries.map((entry) => tag("li", {}, entry)),
  );
}

/** Content that stays folded until its summary is selected. */
export function fold(summary: string, ...children: Part[]): Html {
  return tag("details", {}, tag("summary", {}, summary), children);
}

/** Data for a page's script. No text in it can end the element. */
export function jsonScript(data: unknown): Html {
  return tag(
    "script",
    { type: "application/json" },
    new Html(JSON.stringify(data).replaceAll("<", "\\u003c")),
  );
}
