import { createRequire } from "node:module";
import type { XPathNode } from "./xpath-tree.ts";

export interface NodeSet {
  nodes: XPathNode[];
  size: number;
  tree: unknown;
  addArray(nodes: XPathNode[]): void;
}

export interface ParsedXPath {
  expression: object;
  evaluate(options: { node: XPathNode; isHtml: boolean; namespaces: (prefix: string) => string }): object;
}

/** The package's own types leave out its parser, and would bring the browser's globals into the whole project. */
export interface XPathLibrary {
  parse(expression: string): ParsedXPath;
  XNodeSet: { new (): NodeSet; prototype: NodeSet };
  XNumber: new () => { numberValue(): number };
  XBoolean: new () => { booleanValue(): boolean };
  XString: new () => { stringValue(): string };
  FunctionCall: new () => { functionName: string; arguments: object[] };
  VariableReference: new () => { variable: string };
  Step: { new (): { axis: number }; NAMESPACE: number };
  PathExpr: { applySteps: (steps: object[], context: object, nodes: XPathNode[]) => XPathNode[] };
}

let library: XPathLibrary | undefined;

/** Loaded on first use: most tasks have no XPath. */
export function xpathLibrary(): XPathLibrary {
  return (library ??= withLinearSets(createRequire(import.meta.url)("xpath") as XPathLibrary));
}

/** The package finds duplicates by scanning, and only at a path's end: quadratic on a long list, worse on `//a//b`. */
function withLinearSets(xpath: XPathLibrary): XPathLibrary {
  xpath.XNodeSet.prototype.addArray = function (nodes): void {
    this.nodes = [...new Set([...this.nodes, ...nodes])];
    this.size = this.nodes.length;
    this.tree = null;
  };
  const { applySteps } = xpath.PathExpr;
  xpath.PathExpr.applySteps = (steps, context, start): XPathNode[] =>
    steps.reduce<XPathNode[]>((nodes, step) => [...new Set(applySteps([step], context, nodes))], start);
  return xpath;
}
