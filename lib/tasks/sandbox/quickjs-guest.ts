/**
 * Runs inside QuickJS before anything else. It is given the host's only two functions, and returns what the
 * tests receive. Those are arguments, not globals, so the code under test cannot replace them.
 */
export const PRELUDE = `(print, librarySource) => {
  const { stringify } = JSON;
  const show = (value) => {
    try {
      if (value instanceof Set || value instanceof Map) return value.constructor.name + " " + show([...value]);
      return typeof value === "number" ? String(value) : (stringify(value) ?? String(value));
    } catch {
      return String(value);
    }
  };
  const log = (...values) => print(values.map((v) => (typeof v === "string" ? v : show(v))).join(" "));
  const printing = { log, info: log, warn: log, error: log, debug: log, table: log };

  // Some public tests draw random cases; a fixed stream gives the same grade every time.
  let state = 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;

  const libraries = new Map();
  const require = (name) => {
    if (!libraries.has(name)) {
      const source = librarySource(String(name));
      if (!source) throw new Error("Cannot find module '" + name + "'");
      const module = { exports: {} };
      new Function("module", "exports", "self", source)(module, module.exports, globalThis);
      libraries.set(name, module.exports);
    }
    return libraries.get(name);
  };

  const kindOf = (value) => Object.prototype.toString.call(value);
  const equal = (a, b) => {
    if (a === b || (a !== a && b !== b)) return true;
    if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
    if (kindOf(a) !== kindOf(b)) return false;
    if (Array.isArray(a)) return a.length === b.length && [...a].every((value, index) => equal(value, b[index]));
    if (a instanceof Set) return a.size === b.size && [...a].every((x) => [...b].some((y) => equal(x, y)));
    if (a instanceof Map) return equal(new Set(a), new Set(b));
    if (a instanceof Date) return +a === +b;
    if (a instanceof RegExp) return String(a) === String(b);
    const keys = Object.keys(a);
    return keys.length === Object.keys(b).length && keys.every((key) => key in b && equal(a[key], b[key]));
  };
  const assertEqual = (actual, expected) => {
    if (!equal(actual, expected)) throw new Error("expected " + show(expected) + ", got " + show(actual));
  };
  const assert = (condition) => {
    if (!condition) throw new Error("assertion failed");
  };

  const module = { exports: {} };
  Object.assign(globalThis, { console: { ...printing, assert() {} }, require, module, exports: module.exports });
  return { console: { ...printing, assert }, assert, assertEqual, require };
}`;

/** The tests as a function of what the prelude returns. Their line numbers are kept. */
export function wrapTests(tests: string): string {
  return `({ console, assert, assertEqual, require }) => { (() => { ${tests}\n})(); }`;
}

/** The packages that `require` finds, because public sets need them. They run inside the sandbox. */
export const LIBRARIES = new Map([
  ["lodash", "lodash/lodash.min.js"],
  ["js-md5", "js-md5/build/md5.min.js"],
]);
