/** The content security policy allows a style element only with this. */
export const STYLE_NONCE = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.nonce ?? "";

// The library that locks scrolling behind a dialog looks for it under this name.
Object.assign(globalThis, { __webpack_nonce__: STYLE_NONCE });
