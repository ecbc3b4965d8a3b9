/**
 * Keeps control strings in people's text from becoming control tokens. Before a template sees the text,
 * each is swapped for a numbered placeholder; it is swapped back once the real control tokens are split off.
 */

// Noncharacters, which Unicode sets aside for a program's own use.
const OPEN = "\uFDD0";
const CLOSE = "\uFDD1";
const PLACEHOLDER = new RegExp(`${OPEN}(\\d+)${CLOSE}`, "g");

export interface SpecialTokenEscaper {
  /** Escapes every control string in a text, apart from those in `allowed`. */
  escape(text: string, allowed?: readonly string[]): string;
  unescape(text: string): string;
}

/** A pattern that matches any of the strings, and the longest where several start at one place. */
export function anyOf(strings: readonly string[]): string {
  const longestFirst = [...strings].sort((a, b) => b.length - a.length);
  return longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)";
}

/** An escaper for these control strings. */
export function createEscaper(controls: readonly string[]): SpecialTokenEscaper {
  // OPEN is hidden too, so that a text cannot hold a placeholder of its own.
  const hidden = [OPEN, ...controls];
  const pattern = new RegExp(anyOf(hidden), "g");
  return {
    escape: (text, allowed = []) =>
      text.replace(pattern, (found) =>
        allowed.includes(found) ? found : OPEN + hidden.indexOf(found) + CLOSE,
      ),
    unescape: (text) => text.replace(PLACEHOLDER, (_, index: string) => hidden[Number(index)]),
  };
}
