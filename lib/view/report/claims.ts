/** A study's claims: a card for each, and the sheet that it opens. */
import { type Claim, remarksOn } from "../../experiment";
import {
  capitalised,
  formatCount,
  formatEstimate,
  formatInterval,
  formatNumber,
  formatReported,
} from "../format";
import { fold, list, tag, type Html } from "../html";
import { armsTable, comparedIn } from "./arms";
import { linksTo, tablePane } from "./evidence";
import { alignById, anchorOf, type Run } from "./runs";
import { verdictBadge } from "./verdicts";

const small = (text: string) => tag("p", { class: "small" }, text);

const sheetId = (run: Run, { id }: Claim) =>
  anchorOf(run, "claim", id) + (run.place ? `.${run.place + 1}` : "");

/** The one click from a claim to all that is behind it. */
export const claimLink = (run: Run, claim: Claim): Html =>
  tag("a", { class: "open", href: `#${sheetId(run, claim)}` }, "Table, control and transcripts");

function result({ changes = [], ...claim }: Claim): Html[] {
  const { estimate } = claim;
  const changed = `${formatCount(changes.length, "change")} after its first trial`;
  return [
    tag("p", { class: "result" }, verdictBadge(claim), estimate && tag("span", {}, formatEstimate(estimate))),
    ...[...(estimate ? [formatInterval(estimate)] : []), ...remarksOn(claim)].map(small),
    ...(changes.length
      ? [tag("div", { class: "small" }, fold(changed, list(changes.map(capitalised))))]
      : []),
  ];
}

function prediction({ direction, smallestEffect, estimate, departures = [] }: Claim): Html {
  const detectable = estimate?.detectable;
  const points = [
    `Predicted: ${direction === "either" ? "either direction" : direction}. Smallest effect of interest: ${formatNumber(smallestEffect)}.`,
    detectable != null && `This design finds an effect of ${formatNumber(detectable)} four times in five.`,
    ...departures,
  ];
  return fold(
    departures.length ? "Prediction and departures from the paper" : "Prediction",
    list(points.filter((point) => point !== false)),
  );
}

/** The page's script shows this in a dialog, with the exhibits in place of their links, and adds the transcripts. */
function sheet(run: Run, claim: Claim): Html {
  const { filter, columns } = comparedIn(claim);
  const selection = run.selections.add(filter);
  return tag(
    "div",
    { class: "sheet", id: sheetId(run, claim) },
    tag("h2", {}, claim.statement),
    tag("p", { class: "role" }, "Measured on ", run.label),
    result(claim),
    claim.estimate &&
      tag(
        "figure",
        { class: "arms" },
        tablePane(() => run, armsTable(claim)),
      ),
    linksTo(run, claim.evidence ?? []),
    prediction(claim),
    selection === undefined
      ? small("This claim names no trials.")
      : tag("div", { "data-run": run.index, "data-selection": selection, "data-columns": columns }),
  );
}

function measured(run: Run, claim: Claim | undefined): Html {
  const heading = tag("p", { class: "role" }, "Measured on ", run.label);
  if (!claim) return tag("div", {}, heading, tag("p", {}, "Not in this run."));
  return tag("div", {}, heading, result(claim), tag("p", {}, claimLink(run, claim)));
}

/** The primary claims, and the exploratory ones folded away: what was reported, beside what each model gave. */
export function claimCards(runs: Run[]): (Html | false)[] {
  const claims = alignById(runs, (study) => study.claims);
  const cards = (primary: boolean) =>
    claims
      .filter(({ first }) => first.primary === primary)
      .map(({ first, versions }) =>
        tag(
          "article",
          { class: "claim" },
          tag("h3", {}, first.statement),
          tag(
            "div",
            { class: "compare" },
            runs.map((run, i) => measured(run, versions[i])),
            first.reported &&
              tag(
                "div",
                { class: "reported" },
                tag("p", { class: "role" }, "Reported"),
                tag("p", {}, formatReported(first)),
              ),
          ),
          versions.map((claim, i) => claim && sheet(runs[i], claim)),
        ),
      );
  const exploratory = cards(false);
  const caution = "Their intervals are not widened for their number, so some verdicts may be chance.";
  return [
    ...cards(true),
    exploratory.length > 0 &&
      fold(formatCount(exploratory.length, "exploratory claim"), small(caution), exploratory),
  ];
}
