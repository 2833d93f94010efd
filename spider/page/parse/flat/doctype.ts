import { type DefaultTreeAdapterTypes, type html, parse } from "parse5";
import { memoize } from "../../../memo.ts";

export interface Doctype {
  name: string;
  publicId: string;
  systemId: string;
  mode: html.DOCUMENT_MODE;
}

/** Reads a whole declaration. The pages of a site share a few. */
export const readDoctype = memoize((declaration): Doctype => {
  const { childNodes, mode } = parse(declaration);
  const { name, publicId, systemId } = childNodes[0] as DefaultTreeAdapterTypes.DocumentType;
  return { name, publicId, systemId, mode };
}, 16);
