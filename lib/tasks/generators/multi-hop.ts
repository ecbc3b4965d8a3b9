import { type Random, shuffle } from "../../stats";
import type { TextItem } from "../types";
import { pick } from "./draw";

type Kind = "person" | "company" | "town";

/** For each kind of thing, its relations and the kind that each leads to. */
const RELATIONS: Record<Kind, Record<string, Kind>> = {
  person: { employer: "company", birthplace: "town" },
  company: { founder: "person", "home town": "town" },
  town: { mayor: "person", "largest firm": "company" },
};
const KINDS = Object.keys(RELATIONS) as Kind[];

// Made-up names, so that no answer can be recalled.
const STARTS = "Bel Cor Dun Fal Gar Hol Jas Kel Lum Mor Nev Pran Ros Tav Vin Zor".split(" ");
const ENDINGS: Record<Kind, string[]> = {
  person: ["ina", "ek", "ara", "io"],
  company: ["tex", "corp", "works", "tron"],
  town: ["wick", "mouth", "stead", "holm"],
};

interface Entity {
  name: string;
  kind: Kind;
  facts: Map<string, Entity>;
}

/** A question that follows `difficulty` links through short documents, among others that do not matter. */
export function multiHop(random: Random, difficulty: number): Omit<TextItem, "id"> {
  const perKind = 3 + Math.floor(difficulty / 2);
  const world = KINDS.flatMap((kind) =>
    shuffle(STARTS, random)
      .slice(0, perKind)
      .map((start): Entity => ({ name: start + pick(random, ENDINGS[kind]), kind, facts: new Map() })),
  );
  const ofKind = (kind: Kind) => world.filter((entity) => entity.kind === kind);

  let current = pick(random, world);
  let phrase = current.name;
  const path = new Set<Entity>();
  while (path.size < difficulty) {
    path.add(current);
    const [relation, kind] = pick(random, Object.entries(RELATIONS[current.kind]));
    const next = pick(
      random,
      ofKind(kind).filter((entity) => !path.has(entity)),
    );
    current.facts.set(relation, next);
    phrase = `the ${relation} of ${phrase}`;
    current = next;
  }

  const documents = shuffle(world, random).map((entity) => {
    const facts = Object.entries(RELATIONS[entity.kind]).map(([relation, kind]) => {
      const target = entity.facts.get(relation) ?? pick(random, ofKind(kind));
      return `The ${relation} of ${entity.name} is ${target.name}.`;
    });
    const text = [`${entity.name} is a ${entity.kind}.`, ...facts].join(" ");
    return { title: entity.name, text, supporting: path.has(entity) };
  });
  return {
    kind: "text",
    question: `${current.kind === "person" ? "Who" : "What"} is ${phrase}?`,
    documents,
    answer: current.name,
    candidates: world.map(({ name }) => name),
  };
}
