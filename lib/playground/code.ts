/** The program that writes the replies on the screen. It is both JavaScript and TypeScript. */
import { groupBy, isRecord } from "../formats/values";
import type { Addition } from "../model/types";
import { type Chat, samplingOf, SIDES } from "./chat";
import { additionsOf, isDials, type Shading, type Slider } from "./controls";

/** An expression that gives this object where the code will run, if one is known. */
export type NameOf = (value: object) => string | undefined;

const IMPORTS = ["emotionDials", "emotionProbes", "loadDials", "loadModel", "loadProbe", "show"];
/** The code's own variables, which hide any of the user's. */
const HIDDEN = /^(settings|shade|steered|unsteered)\b/;
const STRINGS = /"(?:[^"\\]|\\.)*"/g;

/** The fewest digits that give the same 32-bit number. */
function shortest(value: number): number {
  const tries = [6, 7, 8].map((digits) => Number(value.toPrecision(digits)));
  return tries.find((near) => Math.fround(near) === value) ?? value;
}

/** A value as source. What has no name is written out, down to a vector's numbers. */
function literal(value: unknown, nameOf: NameOf = () => undefined): string {
  const name = typeof value === "object" && value && nameOf(value);
  if (name) return name;
  if (ArrayBuffer.isView(value)) return `Float32Array.of(${Array.from(value as Float32Array, shortest)})`;
  if (Array.isArray(value)) return `[${value.map((one) => literal(one, nameOf)).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .map(
      ([key, field]) => `${/^[a-z]\w*$/i.test(key) ? key : JSON.stringify(key)}: ${literal(field, nameOf)}`,
    );
  return `{ ${fields.join(", ")} }`;
}

function steerCode(sliders: Slider[], levels: Record<string, number>, nameOf: NameOf): string[] {
  const turned = sliders.filter(({ name }) => Object.hasOwn(levels, name));
  return [...groupBy(turned, ({ source }) => source)].flatMap(([source, group]) => {
    const known = nameOf(source);
    const own = Object.fromEntries(group.map(({ name }) => [name, levels[name]]));
    if (known && isDials(source)) return `...${known}.at(${literal(own)})`;
    const written = (addition: Addition) =>
      known ? `{ ...${known}, strength: ${addition.strength} }` : literal(addition, nameOf);
    return group.flatMap((slider) => additionsOf(slider, own[slider.name])).map(written);
  });
}

function shadeCode({ readOut, source, class: label }: Shading, nameOf: NameOf): string {
  const known = source && nameOf(source);
  if (!known) return literal(readOut, nameOf);
  return "readOut" in source
    ? `${known}.readOut(${label === undefined ? "" : literal({ class: label })})`
    : known;
}

/** `loading` gives the model, unless it has a name. */
export function codeFor(chat: Chat, given: NameOf, loading: string): string {
  if (!chat.turns.length) return "";
  const { controls, settings } = chat;
  const known: NameOf = (value) => {
    const name = given(value);
    return name && !HIDDEN.test(name) ? name : undefined;
  };
  const model = known(chat.model) ?? "model";
  const nameOf: NameOf = (value) =>
    value === controls.emotions ? `(await emotionDials(${model}))` : known(value);

  const steer = steerCode(controls.sliders, settings.levels, nameOf);
  const calls = SIDES.map((side) => {
    const prompt = chat.promptOf(side);
    const asked = Array.isArray(prompt)
      ? `[\n${prompt.map((message) => `    ${literal(message)},\n`).join("")}  ]`
      : literal(prompt);
    const options =
      side === "steered" && steer.length
        ? `{\n    ...settings,\n    read: [shade],\n    steer: [${steer.join(", ")}],\n  }`
        : "{ ...settings, read: [shade] }";
    return `  ${model}.generate(${asked}, ${options}),`;
  });
  const body = [
    ...(known(chat.model) ? [] : [`const model = await ${loading};`]),
    `const settings = ${literal(samplingOf(settings))};`,
    `const shade = ${shadeCode(
      controls.shadings.find(({ name }) => name === settings.shade)!,
      nameOf,
    )};`,
    "const [unsteered, steered] = await Promise.all([",
    ...calls,
    "]);",
    "show([unsteered, steered]);",
  ].join("\n");
  const used = IMPORTS.filter((name) => body.replace(STRINGS, "").includes(`${name}(`));
  return `import { ${used.join(", ")} } from "affect-lab";\n\n${body}\n`;
}

/** A call of one of the library's functions, as source. */
export const callCode = (name: string, ...values: unknown[]): string =>
  `${name}(${values.map((value) => literal(value)).join(", ")})`;
