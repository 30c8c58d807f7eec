import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // Browser tests pass functions to the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { "no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
];
