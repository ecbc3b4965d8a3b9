import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

/** What each folder of lib/ may import. docs/architecture.md explains the directions. */
const MAY_IMPORT = {
  formats: [],
  stats: ["formats"],
  model: ["formats", "stats"],
  interpret: ["formats", "stats", "model"],
  tasks: ["formats", "stats", "model", "interpret"],
  experiment: ["formats", "stats", "model"],
  view: ["formats", "stats", "model", "experiment"],
  playground: ["formats", "stats", "model", "interpret", "view"],
  studies: ["formats", "stats", "model", "interpret", "tasks", "experiment", "view"],
};
const FOLDERS = [...Object.keys(MAY_IMPORT), "cli"];

/** A contrast draws its own table and figure, with the builders that take plain rows and import no experiment. */
const DRAWING = "(?!view/(figure|estimates|format)$)";

const directions = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const barred = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const pattern = (other) => ({
    regex: `^(\\.\\./)+${folder === "experiment" ? DRAWING : ""}${other}(/|$)`,
    message: `lib/${folder} may import only from: ${allowed.join(", ") || "itself"}.`,
    // It draws what interpret returns. A study's own result draws itself.
    allowTypeImports: folder === "view" && other === "interpret",
  });
  return {
    files: [`lib/${folder}/**/*.ts`],
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns: barred.map(pattern) }] },
  };
});

export default tseslint.config(
  { ignores: ["api", "dist", "vendor", "runs", ".jupyter"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: ["error", "smart"] } },
  { files: ["data/report/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.js", "**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  {
    files: ["lib/**/*.ts"],
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/consistent-type-imports": "error",
    },
  },
  directions,
);
