import { inspect } from "node:util";
import type { Analysis, Claim, Figure, Table } from "../../experiment";
import type { Reply } from "../../model/types";
import type { DataFrame } from "../frame";
import { tag } from "../html";
import { isPlainObject } from "../../formats/values";
import { card, claimsCard, figureCards, figureText, frameCard, tableCard } from "./cards";
import { display, inKernel, type Output } from "./display";
import { featureCard, replyCard, type FeatureCard } from "./tokens";

export interface ShowOptions {
  /** The read-out that shades a reply; its first by default. */
  readOut?: string;
  /** The most rows of a table to show; 50 by default. */
  rows?: number;
}

const MAX_ROWS = 50;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;
const plain = (text: string): Output => ({ data: { "text/plain": text } });

/** What the library returns is plain data, so its kinds are told apart by their fields. */
const having =
  <T>(...keys: (keyof T & string)[]) =>
  (value: unknown): value is T =>
    isObject(value) && keys.every((key) => key in value);

const isFrame = having<DataFrame>("$isSeries");
const isTable = having<Table>("columns", "rows");
const isFigure = having<Figure>("data", "layout");
const isClaim = having<Claim>("statement", "estimate", "verdict");
const isReply = having<Reply>("raw", "tokens", "readOuts");
const isFeature = having<FeatureCard>("latent", "examples");
const isAnalysis = having<Analysis>("notes", "claims", "figures", "tables");

/** The outputs for a value of a kind that the library returns. */
function draw(value: unknown, options: ShowOptions): Output[] | undefined {
  const { readOut, rows = MAX_ROWS } = options;
  if (isFrame(value)) return [frameCard(value, rows)];
  if (isTable(value) && Array.isArray(value.rows)) return [tableCard(value, rows)];
  if (isFigure(value)) return inKernel() ? figureCards(value) : [plain(figureText(value))];
  if (isClaim(value)) return [claimsCard([value])];
  if (isReply(value)) return [replyCard(value, readOut)];
  if (isFeature(value) && Array.isArray(value.examples)) return [featureCard(value)];
  if (!isAnalysis(value)) return undefined;
  return [
    ...value.notes.map((note) => card([note], tag("p", {}, note))),
    ...(value.claims.length ? [claimsCard(value.claims)] : []),
    ...[...value.figures, ...value.tables].flatMap((part) => outputsOf(part, options)),
  ];
}

function outputsOf(value: unknown, options: ShowOptions): Output[] {
  const drawn = draw(value, options);
  if (drawn) return drawn;
  if (Array.isArray(value) && value.length > 0) {
    if (value.every(isClaim)) return [claimsCard(value)];
    const each = value.map((entry) => draw(entry, options));
    if (each.every((outputs) => outputs !== undefined)) return each.flat();
    if (value.every(isPlainObject)) return [tableCard(value, options.rows ?? MAX_ROWS)];
  }
  if (value instanceof Promise) return [plain("A promise. Write show(await …) to see its value.")];
  return [plain(typeof value === "string" ? value : inspect(value, { depth: 4 }))];
}

/**
 * Draws a value in a notebook's cell, or prints it as text elsewhere: a frame, a table, tidy rows, a figure,
 * a claim, a study's results, a reply shaded by a read-out, an SAE feature, or a list of any of them.
 */
export function show(value: unknown, options: ShowOptions = {}): void {
  for (const output of outputsOf(value, options)) {
    if (inKernel()) display(output);
    else console.log(output.data["text/plain"]);
  }
}
