import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", "build"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { "max-len": ["error", 120], eqeqeq: ["error", "smart"], "prefer-const": "error" },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  { files: ["docs/example/{append,heads}.js", "**/*.kernel.js"], rules: { "max-len": "off" } },
];
