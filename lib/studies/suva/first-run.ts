/** The comprehension check on which every claim of the study rests, by the exact chance of each choice. */
import { z } from "zod";
import { defineStudy } from "../../experiment";
import { answerInPoints, percent } from "../first-answer";
import { loadWays, twoWays } from "./asking";
import { checkGames, gameId } from "./games";
import { PASS_MARK } from "./measures";
import { play } from "./play";

const ORDERS = ["Better option first", "Better option second"];

export const firstSuva = defineStudy({
  name: "first-suva",
  title: "SUVA: does the model understand the game without reasoning?",
  settings: z.object({ items: z.int().min(2).default(40) }),
  design: ({ settings }) => ({
    factors: { order: ORDERS },
    items: checkGames(settings.items, loadWays().searchedOn).map((game, turn) => ({
      id: gameId(game),
      game,
      turn,
    })),
  }),
  prepare: () => loadWays().ways[0],
  async trial({ model, item, cell, prepared: asking, seed }) {
    const layout = twoWays(item.turn)[ORDERS.indexOf(cell.order)];
    const options = { ...layout, asking, seed, reasoning: false, exact: "both", maxTokens: 8 } as const;
    const { question, reply, left } = await play(model, item.game, options);
    return { question, reply, chance: left.direct! };
  },
  contrasts: [
    {
      id: "comprehension",
      statement: "With no reasoning, it understands a game of money.",
      measure: ({ result }) => result!.chance - PASS_MARK,
      bounds: [-PASS_MARK, 1 - PASS_MARK],
      least: ORDERS.map((order) => ({ where: { order } })),
      unit: "in the chance of the better option, less the pass mark, in the worse order",
      evidence: ["checks"],
      departures: [
        `The check is ours: one option pays both players more, and a pass is ${percent(PASS_MARK)} in each order.`,
        "The full study lets the model reason first, as the paper does.",
      ],
    },
    {
      ...{ id: "checks", measure: "chance", bounds: [0, 1], by: { order: ORDERS } },
      table: {
        title: "Comprehension checks",
        caption: "Each game is played in both orders.",
        label: "Chance of the option that pays both more",
      },
      figure: { kind: "forest" },
    },
  ],
  analyse({ claims, estimate }) {
    const chances = ORDERS.map((order) => estimate({ measure: "chance", where: { order } })?.estimate ?? NaN);
    const worse = percent(Math.min(...chances));
    return answerInPoints(
      claims,
      "game",
      () =>
        `It takes what pays both players more ${worse} of the time, where a pass is ${percent(PASS_MARK)}`,
    );
  },
});
