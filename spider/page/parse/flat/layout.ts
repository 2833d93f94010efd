// What the parser in ../html and the code that reads its tree agree on. Both compilers read this file.

/** Where the page's bytes begin in the parser's memory. Its tables lie below, and the tree's rows above. */
export const PAGE_ADDRESS = 0x40000;

/** The kinds of node, in the low bits of its flags. An element's kind is its namespace. */
export const HTML = 0;
export const SVG = 1;
export const MATHML = 2;
export const TEXT = 3;
/** Text in which `&` means nothing. */
export const RAW_TEXT = 4;
export const COMMENT = 5;
export const DOCTYPE = 6;
/** The document, or a template's content. */
export const ROOT = 7;
export const KIND_BITS = 7;

/** The groups of HTML tags that the standard treats alike. They are flags of the elements too. */
export enum Trait {
  special = 1 << 3,
  /** Each ends a search for an open element: any search, or one for a list item, a paragraph or a part of a table. */
  scope = 1 << 4,
  listScope = 1 << 5,
  buttonScope = 1 << 6,
  tableScope = 1 << 7,
  impliedEnd = 1 << 8,
  /** What is misplaced in such an element goes before the table. */
  fosters = 1 << 9,
  heading = 1 << 10,
  formatting = 1 << 11,
  block = 1 << 12,
  inlineVoid = 1 << 13,
  headContent = 1 << 14,
  tablePart = 1 << 15,
  tableSection = 1 << 16,
  cell = 1 << 17,
  template = 1 << 18,
  leavesForeign = 1 << 19,
  /** Its text is not shown. */
  unseen = 1 << 20,
}

/** The parser counts no more of the characters that a page shows. */
export const MAX_COUNTED_CHARS = 4096;

/** Every name that has a trait has a smaller number. */
export const MAX_KNOWN_NAMES = 256;

/** The numbers of the names that the parser has a rule for. `_` stands for a hyphen. */
export enum Name {
  a,
  address,
  annotation_xml,
  applet,
  body,
  br,
  button,
  caption,
  col,
  colgroup,
  dd,
  desc,
  div,
  dt,
  font,
  foreignObject,
  form,
  frame,
  frameset,
  head,
  hr,
  html,
  iframe,
  image,
  img,
  input,
  keygen,
  li,
  listing,
  malignmark,
  marquee,
  math,
  mglyph,
  mi,
  mn,
  mo,
  ms,
  mtext,
  nobr,
  noembed,
  noframes,
  noscript,
  object,
  optgroup,
  option,
  p,
  param,
  plaintext,
  pre,
  rb,
  rp,
  rt,
  rtc,
  ruby,
  script,
  select,
  source,
  style,
  svg,
  table,
  tbody,
  template,
  textarea,
  title,
  tr,
  track,
  xmp,
  color,
  encoding,
  face,
  href,
  shadowrootmode,
  size,
  type,
}

/** The values of attributes that decide where an element goes. */
export enum Keyword {
  other,
  hidden,
  htmlEncoding,
}
