import { inspect } from "node:util";
import { z } from "zod";
import type { Claim, Figure, Table } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { isPlainObject } from "../../formats/values";
import type { Dashboard, LatentRanking } from "../../interpret/features";
import type { Lens } from "../../interpret/lens";
import { countSchema, vectorReadOutSchema } from "../../model/interventions";
import type { Capture, Reply } from "../../model/types";
import { episodeCard, isEpisode } from "../episode";
import { isFrame } from "../frame/labels";
import { tag } from "../html";
import { decisionTreeFigure, decisionTreeText, isDecisionTree } from "../tree";
import { captureParts } from "./activations";
import { card, claimsCard, figureCards, figureText, tableCard } from "./cards";
import { dashboardCard, rankingCard } from "./dashboard";
import { display, inKernel, type Output } from "./display";
import { lensCard } from "./lens";
import { having, partsOf } from "./parts";
import { type FeatureCard, featureCard, replyCard, type ShadedTokens, tokensCard } from "./tokens";

const optionsSchema = z.strictObject({
  /** What shades the tokens: for a reply one of its read-outs, by default the first; for a capture any vector. */
  readOut: z.union([z.string(), vectorReadOutSchema]).optional(),
  /** The head of an attention map; the mean of all by default. */
  head: z.int().optional(),
  /** The most rows of a table or an attention map to show; 50 by default. */
  rows: countSchema.optional(),
});
export type ShowOptions = z.input<typeof optionsSchema>;

const MAX_ROWS = 50;

/** A value with a method of this name draws itself: it returns the parts to show in turn. */
const SHOW = Symbol.for("affect-lab.show");

const plain = (text: string): Output => ({ data: { "text/plain": text } });

const isTable = having<Table>("columns", "rows");
const isFigure = having<Figure>("data", "layout");
const isClaim = having<Claim>("statement", "estimate", "verdict");
const isReply = having<Reply>("raw", "tokens", "readOuts");
const isShaded = having<ShadedTokens>("tokens", "values");
const isCapture = having<Capture>("ids", "tokens", "activations");
const isLens = having<Lens>("tokens", "readings");
const isDashboard = having<Dashboard>("top", "histogram", "raised");
const isRanking = having<LatentRanking>("source", "ranked");
const isFeature = having<FeatureCard>("latent", "examples");

/** The outputs for a value of a kind that the library returns. */
function draw(value: unknown, options: ShowOptions): Output[] | undefined {
  const { readOut, head, rows = MAX_ROWS } = options;
  const eachOf = (parts: unknown[]) =>
    parts.flatMap((part) =>
      typeof part === "string" ? card([part], tag("p", {}, part)) : outputsOf(part, options),
    );
  if (typeof Object(value)[SHOW] === "function") return eachOf(Object(value)[SHOW]());
  if (isFrame(value)) return [tableCard(value, rows)];
  if (isTable(value) && Array.isArray(value.rows)) return [tableCard(value, rows)];
  if (isFigure(value)) return inKernel() ? figureCards(value) : [plain(figureText(value))];
  if (isDecisionTree(value))
    return inKernel() ? figureCards(decisionTreeFigure(value)) : [plain(decisionTreeText(value))];
  if (isEpisode(value)) return [episodeCard(value, typeof readOut === "object" ? readOut.name : readOut)];
  if (isClaim(value)) return [claimsCard([value])];
  if (isReply(value)) return [replyCard(value, typeof readOut === "object" ? readOut.name : readOut)];
  if (isShaded(value) && Array.isArray(value.tokens) && !Array.isArray(value.values?.[0]))
    return [tokensCard(value)];
  if (isLens(value)) return [lensCard(value)];
  if (isDashboard(value)) return [dashboardCard(value)];
  if (isRanking(value)) return [rankingCard(value)];
  if (isFeature(value) && Array.isArray(value.examples)) return [featureCard(value)];

  if (isCapture(value)) {
    if (typeof readOut === "string")
      throw new UsageError(
        "A capture is shaded by a vector read-out, such as probe.readOut(), not by a name.",
      );
    return eachOf(captureParts(value, { readOut, head, rows }));
  }
  const parts = partsOf(value);
  return parts && eachOf(parts);
}

const isCell = (value: unknown) => value === null || !["object", "function"].includes(typeof value);

function outputsOf(value: unknown, options: ShowOptions): Output[] {
  const drawn = draw(value, options);
  if (drawn) return drawn;
  const entries = Array.isArray(value) ? value : isPlainObject(value) ? Object.values(value) : [];
  if (entries.length > 0) {
    if (entries.every(isClaim)) return [claimsCard(entries)];
    const each = entries.map((entry) => draw(entry, options));
    if (each.every((outputs) => outputs !== undefined)) return each.flat();
    const rows = Array.isArray(value) ? value : entries.every(isCell) ? [value] : undefined;
    if (rows?.every(isPlainObject)) return [tableCard(rows, options.rows ?? MAX_ROWS)];
  }
  if (value instanceof Promise) return [plain("A promise. Write show(await …) to see its value.")];
  return [plain(typeof value === "string" ? value : inspect(value, { depth: 4 }))];
}

/**
 * Draws whatever the library returns in a notebook's cell, or prints it as text elsewhere. A list or an object
 * of such things is drawn one by one.
 *
 * Tables, frames, groupings, fits and lists of plain objects become tables. Figures and trees are interactive,
 * with a picture for GitHub. Replies, scores, captures, attention, SAE features and `{ tokens, values, name }`
 * become shaded tokens: orange above zero and blue below, in proportion to the largest value shown. A capture
 * is shaded by each activation's length, and an attention pattern is a map.
 *
 * A value of your own draws itself if it has a method under `Symbol.for("affect-lab.show")` that returns a
 * list of things to show. A string among them is a paragraph.
 */
export function show(value: unknown, options?: ShowOptions): void {
  for (const output of outputsOf(value, parseOptions("show", optionsSchema, options))) {
    if (inKernel()) display(output);
    else console.log(output.data["text/plain"]);
  }
}

/** A cell's last expression: drawn if it is of a kind that the library returns, and else printed. */
export function showResult(value: object): void {
  let drawn: Output[] | undefined;
  try {
    drawn = draw(value, {});
  } catch {
    // The user's own object, which only has the fields of one of ours.
  }
  if (drawn) for (const output of drawn) display(output);
  else
    console.log(value instanceof Promise ? "A promise. Write await before it to wait for its value." : value);
}
