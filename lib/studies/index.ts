import { asBuiltIn, type Study } from "../experiment";
import { crossover } from "./crossover";
import { eSteer } from "./e-steer";
import { heartStudy } from "./heart";
import { relational } from "./relational";
import { suva } from "./suva";

/** Our studies by name, in the order in which `affect-lab run all` takes them. */
export const STUDIES: Record<string, Study> = {
  "e-steer": eSteer,
  suva,
  heart: heartStudy,
  relational,
  crossover,
};
Object.values(STUDIES).forEach(asBuiltIn);
