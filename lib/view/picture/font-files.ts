/** Finds the files of a font, so that measuring, the PNG and the PDF all use the same ones. */
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../formats/errors";
import { suggestion } from "../../formats/options";
import { groupBy } from "../../formats/values";
import { load } from "../load";

export interface Face {
  family: string;
  file: string;
  /** Its PostScript name, if the file holds several faces. */
  member?: string;
  weight: number;
  italic: boolean;
}

/** The little of fontkit's fonts that is read here. */
interface Opened {
  fonts?: Opened[];
  familyName: string | null;
  postscriptName: string;
  italicAngle: number;
  "OS/2"?: { usWeightClass: number; usWidthClass: number };
}

const NORMAL_WIDTH = 5;

/** Arimo comes with the package, and has Arial's widths, so a browser without it lays a figure out the same way. */
const ownFaces = (): Face[] =>
  ["400Regular", "400Regular_Italic", "700Bold"].map((name) => ({
    family: "Arimo",
    file: load.resolve(`@expo-google-fonts/arimo/${name}/Arimo_${name}.ttf`),
    weight: parseInt(name),
    italic: name.endsWith("Italic"),
  }));

/** Each list has fonts of the same widths, and then a last resort. Any name in it stands for the first that is installed. */
const ALIKE = [
  ["sans-serif", "arimo", "arial", "helvetica", "liberation sans"],
  ["serif", "times new roman", "times", "liberation serif", "tinos", "dejavu serif"],
  ["monospace", "courier new", "courier", "liberation mono", "cousine", "dejavu sans mono"],
];

function fontFolders(): string[] {
  const { WINDIR, LOCALAPPDATA, XDG_DATA_HOME = join(homedir(), ".local", "share") } = process.env;
  return [
    ...[WINDIR && join(WINDIR, "Fonts"), LOCALAPPDATA && join(LOCALAPPDATA, "Microsoft", "Windows", "Fonts")],
    ...["/System/Library/Fonts", "/Library/Fonts", join(homedir(), "Library", "Fonts")],
    ...[
      "/usr/share/fonts",
      "/usr/local/share/fonts",
      join(XDG_DATA_HOME, "fonts"),
      join(homedir(), ".fonts"),
    ],
  ].filter((folder): folder is string => !!folder && existsSync(folder));
}

function facesIn(file: string): Face[] {
  try {
    const opened: Opened = load("fontkit").openSync(file);
    return (opened.fonts ?? [opened]).flatMap((font) => {
      const { usWeightClass: weight = 400, usWidthClass: width = NORMAL_WIDTH } = font["OS/2"] ?? {};
      const member = opened.fonts && font.postscriptName;
      const face = { file, member, weight, italic: font.italicAngle !== 0 };
      return font.familyName && width === NORMAL_WIDTH ? { family: font.familyName, ...face } : [];
    });
  } catch {
    // One damaged font should not hide the others.
    return [];
  }
}

let installed: Map<string, Face[]> | undefined;

function installedFamilies(): Map<string, Face[]> {
  const files = (folder: string) =>
    (readdirSync(folder, { recursive: true }) as string[])
      .filter((name) => /\.(ttf|otf|ttc)$/i.test(name))
      .sort()
      .map((name) => join(folder, name));
  return (installed ??= groupBy(fontFolders().flatMap(files).flatMap(facesIn), ({ family }) =>
    family.toLowerCase(),
  ));
}

function familyNamed(name: string): Face[] | undefined {
  for (const tried of [name, ...(ALIKE.find((names) => names.includes(name)) ?? [])]) {
    const faces = ["sans-serif", "arimo"].includes(tried) ? ownFaces() : installedFamilies().get(tried);
    if (faces) return faces;
  }
  return undefined;
}

const found = new Map<string, Face[]>();

/** The faces of the first font to be had in a CSS list such as `Georgia, serif`. */
export function facesOf(list: string): Face[] {
  if (found.has(list)) return found.get(list)!;
  const names = list.split(",").map((name) => name.replace(/["']/g, "").trim() || "arimo");
  for (const name of names) {
    const faces = familyNamed(name.toLowerCase());
    if (faces) return found.set(list, faces).get(list)!;
  }
  const families = [...installedFamilies().values()].map(([{ family }]) => family);
  throw new UsageError(
    `The font "${names[0]}" is not installed.${suggestion(names[0], families)} To fall back on the usual one, write "${names[0]}, sans-serif".`,
  );
}

/** The face of a font that is nearest to a style. */
export function faceOf(list: string, bold: boolean, italic = false): Face {
  const miss = (face: Face) =>
    Math.abs(face.weight - (bold ? 700 : 400)) + (face.italic === italic ? 0 : 1000);
  return facesOf(list).reduce((best, face) => (miss(face) < miss(best) ? face : best));
}
