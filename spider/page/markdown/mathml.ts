// MathML as TeX. MathJax 3 draws a formula with elements that are named after MathML's, and those are read too.
import { type Element, isTag, isText } from "domhandler";
import { collapse } from "../tree.ts";

const MAX_LEVELS = 100;
const TOKENS = /^(mi|mn|mo|ms|mtext)$/;
const DRAWN =
  /^(?:mjx-)?(math|texatom|m(?:[inos]|text|row|frac|sqrt|root|sub|sup|subsup|under|over|underover|table|tr|labeledtr|td|style|padded|phantom|enclose))$/;
const FUNCTIONS =
  /^(a?r?c?(sin|cos|tan)|sinh|cosh|tanh|cot|sec|csc|log|ln|exp|lim|min|max|sup|inf|det|gcd|dim|ker|arg)$/;
const SYMBOLS = commands(`α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa
  λ lambda μ mu ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta
  Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ∑ sum ∏ prod ∫ int ∮ oint ∞ infty ∂ partial ∇ nabla ± pm ∓ mp × times
  ÷ div ⋅ cdot · cdot ∘ circ ≤ leq ≥ geq ≠ neq ≈ approx ≡ equiv ∼ sim ∝ propto ∈ in ∉ notin ⊂ subset ⊆ subseteq ∪ cup
  ∩ cap ∅ emptyset ∀ forall ∃ exists ¬ neg ∧ land ∨ lor → to ← leftarrow ⇒ Rightarrow ⇔ Leftrightarrow … ldots ⋯ cdots
  ⟨ langle ⟩ rangle \\ backslash ~ sim ^ wedge { { } } % % # # & & $ $ _ _`);
const OVER = commands(
  "^ hat ˆ hat ¯ overline ‾ overline ― overline → vec \u20D7 vec ~ tilde ˜ tilde ˙ dot ¨ ddot ⏞ overbrace",
);
const UNDER = commands("_ underline ¯ underline ― underline ⏟ underbrace");
const VARIANTS = commands("bold mathbf double-struck mathbb script mathcal fraktur mathfrak");
/** Where MathJax draws the parts in another order: for each part of the MathML, its place in the drawing. */
const HTML_ORDER: Record<string, number[]> = {
  msubsup: [0, 2, 1],
  mover: [1, 0],
  munderover: [1, 2, 0],
  mroot: [2, 0],
};
const SVG_ORDER: Record<string, number[]> = { msubsup: [0, 2, 1] };

function commands(pairs: string): Map<string, string> {
  return new Map([...pairs.matchAll(/(\S+)\s+(\S+)/g)].map(([, sign, name]) => [sign!, `\\${name}`]));
}

export function mathmlToTex(element: Element, depth = 0): string {
  const kind = drawnKind(element) ?? element.name.replace(/^\w+:/, "");
  if (TOKENS.test(kind) || depth > MAX_LEVELS) return tokenTex(element, kind);
  if (/^(annotation|annotation-xml|mphantom|none)$/.test(kind)) return "";
  if (kind === "mspace") return " ";
  const children = partsOf(element, kind);
  if (children.length === 0) return tokenTex(element, kind);
  const parts = children.map((child) => mathmlToTex(child, depth + 1));
  const [base = "", second = "", third = ""] = parts;
  const accent = (accents: Map<string, string>): string | undefined => children[1] && accents.get(signsOf(children[1]));
  const takesLimits = /^\\(sum|prod|o?int|lim|min|max|sup|inf|cup|cap)$/.test(base);
  switch (kind) {
    case "mfrac":
      return /^0[a-z]*$/.test(element.attribs.linethickness ?? "")
        ? `{${base} \\atop ${second}}`
        : `\\frac{${base}}{${second}}`;
    case "msqrt":
      return `\\sqrt{${joined(parts)}}`;
    case "mroot":
      return `\\sqrt[${second}]{${base}}`;
    case "msub":
      return `${grouped(base)}_${script(second)}`;
    case "msup":
      return `${grouped(base)}^${script(second)}`;
    case "msubsup":
    case "munderover":
      return `${grouped(base)}_${script(second)}^${script(third)}`;
    case "munder":
      return takesLimits ? `${base}_${script(second)}` : `${accent(UNDER) ?? `\\underset{${second}}`}{${base}}`;
    case "mover":
      return takesLimits ? `${base}^${script(second)}` : `${accent(OVER) ?? `\\overset{${second}}`}{${base}}`;
    case "mmultiscripts": {
      const split = children.findIndex(({ name }) => name === "mprescripts");
      const scripts = (list: string[]): string =>
        list
          .map((part, index) => (index % 2 ? "" : index ? "{}" : "") + (part && `${"_^"[index % 2]}{${part}}`))
          .join("");
      if (split < 0) return grouped(base) + scripts(parts.slice(1));
      return `{}${scripts(parts.slice(split + 1))}${grouped(base)}${scripts(parts.slice(1, split))}`;
    }
    case "mfenced": {
      const { open = "(", close = ")", separators = "," } = element.attribs;
      return joined([spelled(open), parts.join(spelled(separators.trim().slice(0, 1))), spelled(close)]);
    }
    case "mtable":
      return `\\begin{matrix}${parts.join(" \\\\ ")}\\end{matrix}`;
    case "mtr":
    case "mlabeledtr":
      return parts.join(" & ");
    case "semantics":
    case "maction":
      return base;
    default:
      return joined(parts);
  }
}

function drawnKind({ name, attribs }: Element): string | undefined {
  const written = name.startsWith("mjx-") ? name : attribs["data-mml-node"]?.toLowerCase();
  return written && DRAWN.exec(written)?.[1];
}

function partsOf(element: Element, kind: string): Element[] {
  if (!drawnKind(element)) return element.children.filter(isTag);
  const parts: Element[] = [];
  const pending = element.children.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!isTag(node)) continue;
    if (drawnKind(node)) parts.push(node);
    else for (let child = node.lastChild; child; child = child.prev) pending.push(child);
  }
  const isHtml = element.name.startsWith("mjx-");
  // The root sign is drawn as one more part.
  if (kind === "msqrt") return isHtml ? parts.slice(1) : parts.slice(0, -1);
  return (isHtml ? HTML_ORDER : SVG_ORDER)[kind]?.flatMap((place) => parts[place] ?? []) ?? parts;
}

/** A drawn character is named by its code point. */
function signsOf(element: Element): string {
  let text = "";
  const pending = element.children.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (isText(node)) text += node.data;
    if (!isTag(node)) continue;
    const code = /^(?:mjx-c)?([\dA-F]{1,5})\b/.exec(
      (node.name === "mjx-c" ? node.attribs.class : node.attribs["data-c"]) ?? "",
    );
    if (code) text += String.fromCodePoint(Number.parseInt(code[1]!, 16));
    else for (let child = node.lastChild; child; child = child.prev) pending.push(child);
  }
  // Italic letters are only how a variable is set, and the other signs here are invisible operators.
  return collapse(
    text
      .replace(/[\u{1D434}-\u{1D467}\u{1D6E2}-\u{1D71B}ℎ]/gu, (letter) => letter.normalize("NFKC"))
      .replace(/[\u2061-\u2064]/g, ""),
  );
}

function tokenTex(element: Element, kind: string): string {
  const text = signsOf(element);
  if (kind === "mtext" || kind === "ms")
    return text && `\\text{${text.replace(/[{}%#&$_\\]/g, (sign) => (sign === "\\" ? "∖" : `\\${sign}`))}}`;
  if (FUNCTIONS.test(text)) return `\\${text}`;
  const variant =
    VARIANTS.get(element.attribs.mathvariant ?? "") ?? (kind === "mi" && /^[a-z]{2,}$/i.test(text) && "\\mathrm");
  return variant ? `${variant}{${spelled(text)}}` : spelled(text);
}

function spelled(text: string): string {
  return joined(Array.from(text.replaceAll("−", "-"), (sign) => SYMBOLS.get(sign) ?? sign));
}

/** A command must not run into the letters after it. */
function joined(parts: string[]): string {
  const written = parts.filter(Boolean);
  const runsOn = (part: string, before = ""): boolean => /^[a-z\d]/i.test(part) && /\\[a-z]+$/i.test(before.slice(-20));
  return written.map((part, index) => (runsOn(part, written[index - 1]) ? ` ${part}` : part)).join("");
}

function grouped(base: string): string {
  return base && !/[_^]/.test(base) ? base : `{${base}}`;
}

function script(tex: string): string {
  return tex.length === 1 ? tex : `{${tex}}`;
}
