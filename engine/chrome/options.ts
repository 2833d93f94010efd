export interface PoolOptions {
  /** The program to start; it is looked for when none is named. */
  path?: string;
  /** The CDP address (http or ws) of a browser that runs elsewhere. Nothing is started then. */
  endpoint?: string;
  /** Further command-line flags. */
  args?: string[];
  maxBrowsers?: number;
  /** The most browsers that are kept with no page to render. */
  maxIdleBrowsers?: number;
  /** How many browsers are started before the first need, and kept. */
  prewarm?: number;
  tabsPerBrowser?: number;
  /** How long an unused tab or browser is kept. */
  idleMs?: number;
  retireAfterPages?: number;
  retireAfterMs?: number;
  /** For all of a browser's processes together. */
  retireAboveBytes?: number;
}

export type PoolLimits = Required<Omit<PoolOptions, "path" | "endpoint" | "args">>;

export function limitsOf(options: PoolOptions): PoolLimits {
  const maxBrowsers = options.maxBrowsers ?? Math.max(2, options.prewarm ?? 0);
  return {
    maxBrowsers,
    maxIdleBrowsers: options.maxIdleBrowsers ?? 1,
    prewarm: Math.min(options.prewarm ?? 0, maxBrowsers),
    tabsPerBrowser: options.tabsPerBrowser ?? 8,
    idleMs: options.idleMs ?? 60_000,
    retireAfterPages: options.retireAfterPages ?? 1000,
    retireAfterMs: options.retireAfterMs ?? 30 * 60_000,
    retireAboveBytes: options.retireAboveBytes ?? 2 * 1024 ** 3,
  };
}
