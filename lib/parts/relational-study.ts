import type { Study } from "../experiment";
import { relational } from "../studies/relational";

export const studies: Record<string, Study> = { relational };
