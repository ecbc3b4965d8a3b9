import { type Claim, remarksOn, verdictWord } from "../../experiment";
import { formatEstimate, formatInterval, formatNumber, formatReported } from "../format";
import { tag, type Html } from "../html";
import { alignById, anchorOf, linked, type Run } from "./runs";

const MEANINGS: Record<ReturnType<typeof verdictWord>, string> = {
  reproduced: "The interval excludes zero, in the direction that the paper reported, and the controls agree.",
  supported: "The same, for a finding that no paper is quoted for.",
  "smaller than claimed": "The effect, beyond its control, falls short of the smallest effect of interest.",
  contradicted: "The interval excludes zero, in the other direction. This speaks of this model only.",
  absent: "The interval lies within the smallest effect of interest.",
  inconclusive: "The run does not decide the claim. What it lacks is given.",
  "not testable": "This run could not test the claim, for the reason given.",
};

const small = (text: string | undefined) => text && tag("p", { class: "small" }, text);

function measured(run: Run, claim: Claim | undefined): Html {
  const heading = tag("p", { class: "role" }, "Measured on ", run.label);
  if (!claim) return tag("div", {}, heading, tag("p", {}, "Not in this run."));
  const { estimate, filter, verdict } = claim;
  const word = verdictWord(claim);
  return tag(
    "div",
    {},
    heading,
    tag(
      "p",
      { class: "result" },
      tag("span", {}, linked(run, filter, estimate ? formatEstimate(estimate) : "No estimate")),
      tag("span", { class: "verdict", "data-verdict": verdict, title: MEANINGS[word] }, word),
    ),
    estimate && small(formatInterval(estimate)),
    remarksOn(claim).map(small),
  );
}

function terms(run: Run, claim: Claim, named: boolean): Html {
  const { direction, smallestEffect, estimate, departures = [] } = claim;
  const detectable = estimate?.detectable;
  return tag(
    "div",
    {},
    named && tag("p", { class: "role" }, run.label),
    tag(
      "ul",
      {},
      tag(
        "li",
        {},
        `Predicted: ${direction === "either" ? "either direction" : direction}. Smallest effect of interest: ${formatNumber(smallestEffect)}.`,
      ),
      detectable != null &&
        tag("li", {}, `This design finds an effect of ${formatNumber(detectable)} four times in five.`),
      departures.map((departure) => tag("li", {}, departure)),
    ),
  );
}

function evidence(runs: Run[], ids: string[]): Html | false {
  const links = (["figure", "table"] as const).flatMap((kind) =>
    alignById<{ id: string; title: string }>(runs, (study) => study[`${kind}s`])
      .filter(({ first }) => ids.includes(first.id))
      .map(({ first }) =>
        tag("a", { href: `#${anchorOf(runs[0], kind, first.id)}` }, `${first.title || first.id} (${kind})`),
      ),
  );
  return links.length > 0 && tag("p", { class: "small evidence" }, "Evidence: ", links);
}

/** A study's claims, the primary ones first: what was reported, beside what each model gave. */
export function claimCards(runs: Run[]): Html[] {
  const claims = alignById(runs, (study) => study.claims);
  claims.sort((a, b) => Number(b.first.primary) - Number(a.first.primary));
  return claims.map(({ first, versions }) =>
    tag(
      "article",
      { class: "claim" },
      tag(
        "h4",
        {},
        first.statement,
        " ",
        tag("span", { class: "role" }, first.primary ? "primary" : "exploratory"),
      ),
      tag(
        "div",
        { class: "compare" },
        first.reported &&
          tag("div", {}, tag("p", { class: "role" }, "Reported"), tag("p", {}, formatReported(first))),
        runs.map((run, i) => measured(run, versions[i])),
      ),
      evidence(
        runs,
        versions.flatMap((claim) => claim?.evidence ?? []),
      ),
      tag(
        "details",
        { class: "small" },
        tag(
          "summary",
          {},
          first.departures?.length ? "Prediction and departures from the paper" : "Prediction",
        ),
        versions.map((claim, i) => claim && terms(runs[i], claim, runs.length > 1)),
      ),
    ),
  );
}

/** What each verdict means. */
export function verdictKey(): Html {
  const entries = Object.entries(MEANINGS).map(([verdict, meaning]) => [
    tag("dt", {}, verdict),
    tag("dd", {}, meaning),
  ]);
  return tag(
    "details",
    { class: "small" },
    tag("summary", {}, "What the verdicts mean"),
    tag("dl", {}, entries),
  );
}
