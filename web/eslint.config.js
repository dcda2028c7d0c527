import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(js.configs.recommended, {
  files: ["src/**/*.{ts,tsx}"],
  extends: typescript.configs.recommendedTypeChecked,
  languageOptions: { parserOptions: { projectService: true } },
  rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
});
