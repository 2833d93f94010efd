// What the parser asks of ../flat/parser.ts: all that needs bytes as a string. A stretch of the page is its start and end.
import { Keyword } from "../flat/layout";

export declare const MAX_DEPTH: i32;
export declare const MAX_ELEMENTS: i32;
export declare const MAX_REPEATED_ATTRIBUTES: i32;

/** Throws the error for the limit that is passed. */
export declare function checkSize(depth: i32, elements: i32, repeatedAttributes: i32): void;
/** Throws. */
export declare function outOfMemory(): void;

export declare function numberOfName(start: i32, end: i32): i32;
/** The number of the name as SVG spells it. */
export declare function svgName(name: i32): i32;
export declare function keywordOf(start: i32, end: i32): Keyword;
export declare function isQuirksDoctype(start: i32, end: i32): bool;
/** A positive number that equal sets of attributes share. */
export declare function signatureOf(attributes: usize): i32;
