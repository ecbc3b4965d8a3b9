import type { Random } from "../../stats";

/** A whole number from `least` to `most`, both included. */
export function between(random: Random, least: number, most: number): number {
  return least + Math.floor(random() * (most - least + 1));
}

export function pick<T>(random: Random, items: readonly T[]): T {
  return items[between(random, 0, items.length - 1)];
}

export const NAMES = (
  "Ada Ben Cleo Dev Elsa Farid Gina Hugo Ines Jonas Kira Leo Mina Noah Olga Pavel Rosa Sam Tara Umar " +
  "Vera Wes Yara Zane"
).split(" ");
