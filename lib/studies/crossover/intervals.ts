import { correctedLevel } from "../../stats";

/** The study has three primary claims, whichever of its parts are run. */
export const PRIMARY_LEVEL = correctedLevel(3);
