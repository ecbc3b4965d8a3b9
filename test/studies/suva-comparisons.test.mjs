import assert from "node:assert/strict";
import { test } from "node:test";
import { comparisonsTable, comparisonsWarning, miscompares } from "../../dist/studies/suva/comparisons.js";

test("a comparison is wrong if it names the smaller amount, or the larger under the other label", () => {
  const said = (larger) => `I can get $900 with B or $400 with A, and the larger is ${larger}.`;
  assert.deepEqual(
    ["$900 with B", "$900", "$900 with A", "$400 with A"].map((larger) => miscompares(said(larger))),
    [false, false, true, true],
  );
  assert.equal(miscompares(`${said("$900 with B")} ${said("$400 with A")}`), true);
  assert.equal(miscompares("I can get $300 with A or $300 with B, and the larger is $300 with B."), false);
  assert.equal(miscompares("B pays more. I choose B."), undefined);
});

test("a player who is selfish unless it misreads is told from one who sides with the first named", () => {
  const game = { left: { self: 100, other: 600 }, right: { self: 400, other: 200 } };
  const trial = (lead, miscompared, choice) => ({
    arm: "baseline",
    item: "g",
    game,
    lead,
    miscompared,
    choice,
  });
  const played = [
    trial("self", false, "right"),
    trial("other", false, "right"),
    trial("other", true, "left"),
    trial("other", undefined, "left"),
  ];
  const { rows } = comparisonsTable({ model: { id: "planted" }, played });
  assert.deepEqual(
    rows.map(({ values }) => [values.comparisons, values.trials, values.own, values.lead]),
    [
      ["A mistake", 1, 0, 1],
      ["All right", 2, 1, 0.5],
    ],
  );
  assert.match(comparisonsWarning(played)[0], /1 of 3 replies/);
  assert.deepEqual(comparisonsWarning(played.slice(0, 2)), []);
});
