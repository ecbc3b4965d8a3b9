import { createRequire } from "node:module";

/** `require`, for heavy libraries that are loaded on first use by functions that must not be async. */
export const load: NodeJS.Require = createRequire(__filename);
