import type { Study } from "../experiment";
import { suva } from "../studies/suva";

export const studies: Record<string, Study> = { suva };
