// Shows any value of a trial by its shape: a conversation, steps, a series of numbers, or fields.
import { element, fold } from "./dom.js";

const LONG_LIST = 12;
const SHORT = 24;

export const isObject = (value) => value !== null && typeof value === "object" && !(value instanceof Node);
const isEmpty = (value) => value === undefined || (isObject(value) && Object.keys(value).length === 0);

/** A number, a flag or a word, which needs no line of its own. */
export const isShort = (value) =>
  !isObject(value) && (typeof value !== "string" || (value.length <= SHORT && !/\s/.test(value)));

const isBrief = (list) => Array.isArray(list) && list.length <= LONG_LIST && list.every(isShort);

/** Short fields run on in one line. */
function inline(entries) {
  return entries.map(([name, value]) =>
    element("span", { className: "fact" }, element("span", {}, name), " ", render(value)),
  );
}

export function fields(entries) {
  const shown = entries.filter(([, value]) => !isEmpty(value));
  if (!shown.length) return undefined;
  return element(
    "dl",
    {},
    shown.map(([name, value]) => {
      const className = isObject(value) && !isBrief(value) ? "nested" : "";
      return [element("dt", { className }, name), element("dd", { className }, render(value))];
    }),
  );
}

/** An object's short fields and its long ones. A reply's raw text is worth a second copy only where it differs. */
function split(record, said = record.text) {
  const entries = Object.entries(record).filter(
    ([name, part]) => !isEmpty(part) && (name !== "raw" || part !== said),
  );
  return [entries.filter(([, part]) => isShort(part)), entries.filter(([, part]) => !isShort(part))];
}

function toolCall(call) {
  if (typeof call?.name !== "string") return render(call);
  const given = isObject(call.arguments)
    ? fields(Object.entries(call.arguments))
    : render(call.arguments ?? "");
  return element("div", { className: "call" }, element("b", {}, `Calls ${call.name}`), given);
}

function turn({ role, content, toolCalls, ...rest }) {
  const calls = [toolCalls ?? []].flat();
  const [short, long] = split({ ...rest, toolCallId: undefined }, content);
  const node = element(
    "div",
    { className: "turn" },
    element("p", { className: "role" }, role),
    (content || !calls.length) && element("div", {}, render(content ?? "")),
    calls.map(toolCall),
    element("div", { className: "small" }, inline(short), fields(long)),
  );
  node.dataset.role = role;
  return node;
}

function step(record, index) {
  const [short, long] = isObject(record) && !Array.isArray(record) ? split(record) : [[], []];
  const heading = element(
    "p",
    { className: "small" },
    element("b", { className: "fact" }, `${index + 1}.`),
    inline(short),
  );
  return element(
    "div",
    { className: "step" },
    heading,
    short.length + long.length ? fields(long) : render(record),
  );
}

/** A line through a long list of numbers, with a gap at each null. */
function sparkline(list) {
  const known = list.filter((value) => value !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const moves = list.map((value, i) => {
    const point = `${(100 * i) / (list.length - 1)},${19 - (18 * (value - least)) / (most - least || 1)}`;
    return value === null ? "" : `${i && list[i - 1] !== null ? "L" : "M"}${point}`;
  });
  const [svg, path] = ["svg", "path"].map((name) =>
    document.createElementNS("http://www.w3.org/2000/svg", name),
  );
  svg.setAttribute("viewBox", "0 0 100 20");
  path.setAttribute("d", moves.join(""));
  svg.append(path);
  return [svg, ` from ${render(least)} to ${render(most)}`];
}

/** The last entry of a list that was cut short is a note. */
function isConversation(value) {
  const turns = Array.isArray(value) && value.filter((entry) => typeof entry?.role === "string").length;
  return turns > 0 && turns >= value.length - 1;
}

function renderList(list) {
  if (isConversation(list)) return list.map((entry) => (entry?.role ? turn(entry) : render(entry)));
  if (isBrief(list)) return list.map((entry) => JSON.stringify(entry)).join(", ");
  if (list.some(isObject)) return list.map(step);
  if (list.length <= LONG_LIST) {
    return element(
      "ol",
      {},
      list.map((entry) => element("li", {}, render(entry))),
    );
  }
  const isSeries =
    list.every((entry) => entry === null || typeof entry === "number") && list.some(Number.isFinite);
  return fold([`${list.length} values `, isSeries && sparkline(list)], JSON.stringify(list));
}

export function render(value) {
  if (value instanceof Node) return value;
  if (value === "") return element("i", {}, "empty");
  if (typeof value === "string") return element("span", { className: "text", dir: "auto" }, value);
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  if (!isObject(value)) return String(value);
  if (Array.isArray(value)) return renderList(value);
  const [short, long] = split(value);
  // Read-outs and tool definitions would bury the conversation that they come with.
  const hasTalk = long.some(([, part]) => isConversation(part));
  const beside = hasTalk ? long.filter(([, part]) => isObject(part) && !isConversation(part)) : [];
  return [
    short.length > 0 && element("p", {}, inline(short)),
    fields(long.filter((entry) => !beside.includes(entry))),
    beside.length > 0 && fold(beside.map(([name]) => name).join(", "), fields(beside)),
  ];
}
