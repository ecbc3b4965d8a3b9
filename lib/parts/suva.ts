export { codeReasoning, fitPreferences, play, profileFigure, socialProfile } from "../studies/suva";
export type { Choice, Game, Play, PlayOptions, Preferences, SocialProfile } from "../studies/suva";
