// Once a press has asked for a change or opened a dialog, whatever is under the pointer or has the focus may mean
// something else: Pause has become Resume, or Create has become Close. So the rest of that double click, double Enter or
// held key reaches nothing. Presses that only page or select are left alone.

/** Two presses of a key within this time are one double press. The browser decides that for clicks. */
export const DOUBLE_PRESS_MS = 500;

let hasActed = false;
let lastKey = { key: "", at: 0 };
/** Space presses a button when it is let go, so that must be dropped too. */
let dropsKeyUp = false;

/** Says that the latest press has had an effect which must not be repeated or undone by accident. */
export function notePressActed(): void {
  hasActed = true;
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onMouse(event: MouseEvent): void {
  // A click that a key has made has a count of 0.
  if (event.detail > 1 && hasActed) drop(event);
  else if (event.type === "mousedown") [hasActed, lastKey] = [false, { key: "", at: 0 }];
}

function onKeyDown(event: KeyboardEvent): void {
  const { key, repeat, timeStamp: at } = event;
  const isRepeat = key === lastKey.key && (repeat || at - lastKey.at < DOUBLE_PRESS_MS);
  lastKey = { key, at };
  dropsKeyUp = hasActed && isRepeat && (key === "Enter" || key === " ");
  if (dropsKeyUp) drop(event);
  else hasActed = false;
}

for (const type of ["mousedown", "click"] as const) window.addEventListener(type, onMouse, true);
window.addEventListener("keydown", onKeyDown, true);
window.addEventListener("keyup", (event) => dropsKeyUp && drop(event), true);
// An Enter after something was pasted is a press of its own.
window.addEventListener("input", () => (hasActed = false), true);
