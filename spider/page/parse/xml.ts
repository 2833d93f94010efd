import { type Document, DomHandler } from "domhandler";
import { Parser, type ParserOptions } from "htmlparser2";
import { checkCount, checkDepth, MAX_ELEMENTS } from "../limits.ts";

/** Sloppy XML is taken as it comes. Entities that a DTD declares are never expanded. */
export function parseXml(text: string): Document {
  return build(text, { xmlMode: true });
}

/** XHTML closes any element with `/>` as XML does, and has the named characters of HTML. */
export function parseXhtml(text: string): Document {
  return build(text, { recognizeSelfClosing: true, recognizeCDATA: true });
}

class BoundedHandler extends DomHandler {
  #elements = 0;

  override onopentag(name: string, attributes: Record<string, string>): void {
    checkDepth(this.tagStack.length);
    checkCount(++this.#elements, MAX_ELEMENTS, "elements");
    super.onopentag(name, attributes);
  }
}

function build(text: string, options: ParserOptions): Document {
  const handler = new BoundedHandler(null, { xmlMode: options.xmlMode });
  new Parser(handler, options).end(text);
  return handler.root;
}
