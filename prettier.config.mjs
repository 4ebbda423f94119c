export default {
  printWidth: 100,
  // Prettier would lay html`...` out as HTML, where a line break is a space. htm drops it, so words
  // on the page would run together.
  embeddedLanguageFormatting: "off",
};
