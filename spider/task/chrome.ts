/** How a page is rendered: the task's `chrome` table, with a rule's or the login's own keys laid over it. */
export interface ChromeSettings {
  headless: boolean;
  /** Stands in for the task's. */
  userAgent?: string;
  /** A CSS selector; null waits until the network and the DOM are quiet. */
  waitFor: string | null;
  /** How long each wait may take before the page is read as it is. */
  waitTimeoutMs: number;
  actions: Action[];
  blockResources: ("image" | "stylesheet" | "font" | "media" | "script" | "xhr" | "fetch" | "other")[];
  /** Patterns of the URLs that the page may not load. */
  blockUrls?: string[];
  /** Runs in each document before its own scripts. */
  initScript?: string;
  /** Null for the default, or the profile's under `stealth`. */
  viewport: { width: number; height: number } | null;
  screenshot: { format: "png" | "jpeg" | "webp"; quality: number | null; fullPage: boolean } | null;
  /** URL patterns of the JSON responses to keep for `json_path`; null keeps none, and an empty list all. */
  capture: string[] | null;
  stealth: boolean;
  /** The most tabs that one worker opens for the run; null for as many as its pool allows. */
  maxTabs: number | null;
  /** False empties the page's storage (not its cookies) between pages. */
  sessionPersistence: boolean;
}

export type Action = (
  | { kind: "click"; selector: string }
  | { kind: "input" | "select"; selector: string; value: string }
  | { kind: "press"; key: string }
  /** Null scrolls the page, or else the element that holds its list. */
  | { kind: "scroll"; selector: string | null }
  | { kind: "wait"; selector: string }
  | { kind: "pause"; ms: number }
  | { kind: "evaluate"; script: string }
) & {
  /** The most times to do it; it stops sooner when nothing new appears. Infinity for `repeat = true`. */
  times: number;
  /** The page is read all the same if the action cannot be done. */
  optional?: true;
};
