import type { Study } from "../experiment";
import { studies as suva } from "../parts/suva-study";
import { studies as heart } from "../parts/heart-study";
import { studies as relational } from "../parts/relational-study";
import { eSteer } from "./e-steer";

/** Our studies by name, in the order in which `affect-lab run all` takes them. */
export const STUDIES: Record<string, Study> = { "e-steer": eSteer, ...suva, ...heart, ...relational };
