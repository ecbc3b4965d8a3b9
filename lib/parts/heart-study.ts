import type { Study } from "../experiment";
import { heartStudy } from "../studies/heart";

export const studies: Record<string, Study> = { heart: heartStudy };
