import js from "@eslint/js";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc", "write"];

export default [js.configs.recommended, {
  rules: {
    "no-undef": "off", // tsc knows the browser's names
    "eqeqeq": "error",
    "max-lines-per-function": ["error", 80],
    "no-eval": "error",
    "no-restricted-globals": ["error", "localStorage", "sessionStorage", "indexedDB"],
    "no-restricted-syntax": ["error", ...MARKUP.map((name) => ({
      selector: `Identifier[name="${name}"]`,
      message: "Users' text must stay text: make elements with h().",
    }))],
    "no-var": "error",
    "prefer-const": "error",
  },
}];
