// Colours for TOML. The library's own mode knows neither the keys of inline tables nor dotted ones.
import { StreamLanguage, type StringStream } from "@codemirror/language";

interface State {
  /** The quotes of a multi-line string that is open. */
  quotes: string;
  depth: number;
}

const KEY = /^(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')(?=\s*(?:\.\s*(?:[\w-]+|"[^"]*"|'[^']*')\s*){0,16}=)/;

function token(stream: StringStream, state: State): string | null {
  if (state.quotes) {
    const rest = state.quotes === "'''" ? /^.*?'{3,5}/ : /^(?:[^\\]|\\.)*?"{3,5}/;
    if (stream.match(rest)) state.quotes = "";
    else stream.skipToEnd();
    return "string";
  }
  if (stream.sol() && !state.depth && stream.match(/^\s*\[(?:"[^"]*"|'[^']*'|[^\]"'#])*\]{0,2}/)) return "heading";
  if (stream.eatSpace()) return null;
  if (stream.match(/^#.*/)) return "comment";
  if (stream.match(/^(?:'''|""")/)) {
    state.quotes = stream.current();
    return "string";
  }
  if (stream.match(KEY)) return "propertyName";
  if (stream.match(/^(?:"(?:[^"\\]|\\.)*"?|'[^']*'?)/)) return "string";
  if (stream.match(/^(?:true|false)\b/)) return "bool";
  if (stream.match(/^[+-]?\d[\w:.+-]*/)) return "number";
  if (stream.match(/^[\w-]+/)) return null;
  const mark = stream.next() ?? "";
  if ("[{".includes(mark)) state.depth++;
  if ("]}".includes(mark) && state.depth) state.depth--;
  return "punctuation";
}

export const tomlLanguage = StreamLanguage.define<State>({
  name: "toml",
  startState: () => ({ quotes: "", depth: 0 }),
  token,
  languageData: { commentTokens: { line: "#" } },
});
