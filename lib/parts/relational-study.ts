import type { Study } from "../experiment";

export const studies: Record<string, Study> = {};
