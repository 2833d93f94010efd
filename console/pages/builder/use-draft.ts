// The draft with its undo history. It is kept with the browser's tab, so a reload loses nothing.
import { useEffect, useReducer } from "react";
import { useIdentity } from "../../session/identity.ts";
import { type Draft, EMPTY } from "./draft.ts";

const MAX_UNDO = 100;

interface History {
  past: Draft[];
  draft: Draft;
  future: Draft[];
  /** Changes in a row with the same topic, such as keystrokes in one box, are undone together. */
  topic?: string;
}

export interface Drafting {
  draft: Draft;
  change: (draft: Draft, topic?: string) => void;
  /** Null when there is nothing to undo. */
  undo: (() => void) | null;
  redo: (() => void) | null;
}

function step(history: History, action: "undo" | "redo" | { draft: Draft; topic?: string }): History {
  const { past, draft, future } = history;
  if (action === "undo") return past[0] ? { past: past.slice(1), draft: past[0], future: [draft, ...future] } : history;
  if (action === "redo")
    return future[0] ? { past: [draft, ...past], draft: future[0], future: future.slice(1) } : history;
  const goesOn = action.topic !== undefined && action.topic === history.topic;
  return { ...action, past: goesOn ? past : [draft, ...past].slice(0, MAX_UNDO), future: [] };
}

export function useDraft(): Drafting {
  const place = `spinneret-draft:${useIdentity().tenant}`;
  const [{ past, draft, future }, dispatch] = useReducer(step, place, (saved) => ({
    past: [],
    draft: (JSON.parse(sessionStorage.getItem(saved) ?? "null") as Draft | null) ?? EMPTY,
    future: [],
  }));
  useEffect(() => sessionStorage.setItem(place, JSON.stringify(draft)), [place, draft]);
  return {
    draft,
    change: (next, topic) => dispatch({ draft: next, topic }),
    undo: past.length > 0 ? () => dispatch("undo") : null,
    redo: future.length > 0 ? () => dispatch("redo") : null,
  };
}
