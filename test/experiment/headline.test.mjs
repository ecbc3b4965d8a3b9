import assert from "node:assert/strict";
import { test } from "node:test";
import { headline } from "../../dist/experiment/claims/headline.js";

const claim = (verdict, i) => ({
  statement: `Claim ${i} holds.`,
  verdict,
  primary: true,
  estimate: verdict === "not testable" ? null : {},
});
const said = (claims, more) =>
  headline({ claims, manifest: { model: { id: "owner/tiny" }, analysed: true, skipped: [], ...more } });

test("the sentence leads with the first decided claim, whichever way it went, and counts the rest", () => {
  assert.equal(
    said(["inconclusive", "contradicted", "reproduced"].map(claim)),
    "On tiny, the claim “Claim 1 holds” is contradicted; of the other two primary claims, one is inconclusive and one is supported.",
  );
  assert.equal(
    said(["not testable", "inconclusive", "not testable"].map(claim)),
    "On tiny, the claim “Claim 1 holds” is inconclusive; the other two primary claims are not testable.",
  );
  assert.equal(said([claim("absent", 0)]), "On tiny, the effect in “Claim 0 holds” is absent.");
});

test("exploratory and stale verdicts never reach it, and a primary claim that was left out does", () => {
  const won = claim("reproduced", 0);
  assert.equal(said([{ ...won, primary: false }]), "On tiny, no primary claim was tested.");
  assert.equal(said([won], { analysed: false }), "On tiny, the run has not been analysed yet.");
  assert.equal(
    said([won], { skipped: ["b", "table-1"], plan: { claims: { b: { primary: true } } } }),
    "On tiny, the claim “Claim 0 holds” is supported; the other primary claim is not run.",
  );
});

test("it leads with a claim that kept to its plan, and says how many did not", () => {
  const changed = (i) => ({
    ...claim("reproduced", i),
    changes: ["its planned size was 8 items, and is 16."],
  });
  assert.equal(
    said([changed(1), claim("reproduced", 0), { ...changed(2), primary: false }]),
    "On tiny, the claim “Claim 0 holds” is supported, as is the other primary claim (the plan of one claim changed during the study).",
  );
  assert.match(said([changed(0), changed(1)]), /the plan of two claims changed/);
});
