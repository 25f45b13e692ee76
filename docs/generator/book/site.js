// Adds the language switch to mdBook's menu bar, and highlights HCL, which mdBook does not know.
/* global hljs */
"use strict";

(function addLanguageSwitch() {
  const languages = {
    hcl: "HCL",
    typescript: "TypeScript",
    python: "Python",
    go: "Go",
    java: "Java",
    csharp: "C#",
    yaml: "YAML",
  };
  const page = document.documentElement.dataset;
  const select = document.createElement("select");
  select.id = "language";
  select.ariaLabel = "Language of names and examples";
  select.append(...Object.entries(languages).map(([key, name]) => new Option(name, key)));
  select.value = page.language;
  select.addEventListener("change", () => {
    page.language = select.value;
    localStorage.setItem("ironbridge-language", select.value);
  });
  document.querySelector(".right-buttons").append(select);
})();

(function highlightHcl() {
  hljs.registerLanguage("hcl", () => ({
    keywords: { literal: "true false null" },
    contains: [
      hljs.HASH_COMMENT_MODE,
      hljs.QUOTE_STRING_MODE,
      { className: "string", begin: /<<-?[A-Z]+/, end: /^\s*[A-Z]+$/ },
      { className: "keyword", begin: /^[a-z]+(?= ["{])/ },
      { className: "attr", begin: /[\w-]+(?= +=)/ },
      hljs.NUMBER_MODE,
    ],
  }));
  document.querySelectorAll("code.language-hcl").forEach((code) => hljs.highlightBlock(code));
})();
