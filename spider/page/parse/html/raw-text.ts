// Finds the end of a script, a style and their like, in which tags mean nothing. An element is known here by the
// index of its name in its start tag.
import { byteAt, GREATER, HYPHEN, isLetter, isSpace, LESS, Page, SLASH, startsWith } from "./memory";
import { find } from "./words";

/** Whether a tag's name begins here that is the element's. The names of these elements have only letters. */
function isNameAt(at: i32, element: i32): bool {
  let length = 0;
  for (; isLetter(byteAt(element + length)); length++)
    if ((byteAt(at + length) | 0x20) !== (byteAt(element + length) | 0x20)) return false;
  const after = byteAt(at + length);
  return isSpace(after) || after === SLASH || after === GREATER;
}

function isEndTagAt(at: i32, element: i32): bool {
  return byteAt(at + 1) === SLASH && isNameAt(at + 2, element);
}

/** Where the element's end tag begins, or else where the page ends. */
export function rawTextEnd(start: i32, element: i32): i32 {
  let at = find(LESS, start);
  while (at < Page.length && !isEndTagAt(at, element)) at = find(LESS, at + 1);
  return at;
}

/** Like `rawTextEnd`. After `<!--` in a script, a `<script>` consumes the next `</script>`. */
export function scriptEnd(start: i32, element: i32): i32 {
  let at = find(LESS, start);
  while (at < Page.length && !isEndTagAt(at, element)) {
    const opensComment = startsWith(at, "<!--");
    at = find(LESS, opensComment ? commentInScriptEnd(at + 2, element) : at + 1);
  }
  return at;
}

/** The dashes that open the comment may also close it. */
function commentInScriptEnd(start: i32, element: i32): i32 {
  let isNested = false;
  let at = start;
  for (; at < Page.length; at++) {
    const byte = byteAt(at);
    if (byte === HYPHEN && startsWith(at, "-->")) break;
    if (byte !== LESS) continue;
    if (isEndTagAt(at, element)) {
      if (!isNested) break;
      isNested = false;
    } else if (isNameAt(at + 1, element)) isNested = true;
  }
  return at;
}
