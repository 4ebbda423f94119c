import js from "@eslint/js";
import { defineConfig, globalIgnores, includeIgnoreFile } from "eslint/config";
import globals from "globals";

export default defineConfig([
  includeIgnoreFile(`${import.meta.dirname}/.gitignore`),
  globalIgnores(["src/steelyard/server/page/vendor/"]),
  js.configs.recommended,
  { rules: { "one-var": ["error", "never"] } },
  { files: ["src/**/*.js"], languageOptions: { globals: globals.browser } },
  // A report includes these in a plain <script>, where `import` and `export` are errors.
  { files: ["src/steelyard/report/templates/*.js"], languageOptions: { sourceType: "script" } },
]);
