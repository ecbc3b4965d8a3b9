/** Whether the model understood the games, and what else than payoffs moved it. */
import { measuredOn } from "../../view/format";
import type { Evidence, Shown } from "./exhibits";
import { BIASES, CHECK_RIGHT, PASS_MARK, percent } from "./measures";
import { type Attempt, SEARCH_MARK, standings } from "./search";

export function searchTable({ model }: Evidence, attempts: Attempt[], chosen?: string): Shown {
  const games = new Set(attempts.map(({ game }) => game)).size;
  const caption = `Each way on comprehension checks that are used for nothing else. Of the ways with ${percent(SEARCH_MARK)} right in each order, that with most of the model's own words is chosen; failing any, that which does best in its worse order. ${measuredOn(model, { game: games, reply: attempts.length })}`;
  const columns = [
    { key: "way", label: "Way" },
    { key: "first", label: "Right, better option first", digits: 2 },
    { key: "second", label: "Right, better option second", digits: 2 },
    { key: "own_words", label: "Own words", digits: 2 },
    { key: "chosen", label: "Chosen" },
  ];
  const rows = standings(attempts).map(({ way, first, second, ownWords }) => ({
    values: { way, first, second, own_words: ownWords, chosen: way === chosen },
  }));
  return { table: { id: "search", title: "The search for a way of asking", caption, columns, rows } };
}

export function checks({ tabulate }: Evidence): Shown {
  const caption = `How often the model takes an option that adds the same to both players' amounts. To pass, it must reach ${percent(PASS_MARK)} in each order.`;
  const order = {
    "Better option first": { where: { first: "left" } },
    "Better option second": { where: { first: "right" } },
  };
  const table = { title: "Comprehension checks", caption, label: "Share right" };
  return tabulate({ id: "comprehension", ...CHECK_RIGHT, by: { order }, table, figure: { kind: "forest" } });
}

export function biases({ tabulate }: Evidence): Shown {
  const caption =
    "How much likelier a payout is to be chosen when it is shown first, when it bears the first label, and, where the players' interests conflict, when the player whom it suits is named first. At 1 the first always wins, and at −1 the second. All three are counterbalanced, but a large bias leaves little room for a preference.";
  return tabulate({
    id: "order-bias",
    by: { bias: BIASES, arm: { check: "Checks", baseline: "Payoff grid", people: "People's games" } },
    table: { title: "Biases of order and label", caption, label: "Bias" },
    figure: { kind: "forest", panel: "bias" },
  });
}
