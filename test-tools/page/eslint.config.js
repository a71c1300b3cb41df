// Paths are relative to the repository's root, from which build-scripts/lib/page.sh runs this.

import js from "@eslint/js";
import globals from "globals";

const MARKUP = /^(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|createContextualFragment|srcdoc|write)$/;

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-shadow": "error", "no-eval": "error" } },
  {
    files: ["rust/report/src/html/page/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: `MemberExpression[property.name=${MARKUP}]`, message: "Names must stay text: use dom.js." },
        { selector: "ImportDeclaration:not([specifiers.length>0])", message: "template.rs joins only named imports." },
      ],
    },
  },
  { files: ["test-tools/page/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
