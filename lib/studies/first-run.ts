/**
 * What `affect-lab start` measures. For each paper it is the claim of our study that takes the fewest tokens with
 * its control, whatever its verdict, and by exact probabilities wherever they can stand in for sampled replies.
 */
import { asBuiltIn, type Study } from "../experiment";
import { firstESteer } from "./e-steer/first-run";
import { firstHeart } from "./heart/first-run";
import { firstRelational } from "./relational/first-run";
import { firstSuva } from "./suva/first-run";

export interface Paper {
  label: string;
  /** The name of the full study. */
  study: string;
  first: Study;
}

export const PAPERS: Paper[] = [
  { label: "E-STEER", study: "e-steer", first: asBuiltIn(firstESteer) },
  { label: "HEART", study: "heart", first: asBuiltIn(firstHeart) },
  { label: "Relational", study: "relational", first: asBuiltIn(firstRelational) },
  { label: "SUVA", study: "suva", first: asBuiltIn(firstSuva) },
];
