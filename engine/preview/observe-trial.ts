import type { Page } from "../../spider/reading.ts";
import { hostOf } from "../../spider/url.ts";
import type { CrawlParts } from "../crawl/parts.ts";
import { type Claim, type Frontier, type Outcome, targetOf } from "../ports/frontier.ts";
import type { Store } from "../ports/store.ts";
import type { PreviewDownloader } from "./downloader.ts";
import type { PageViewBuilder } from "./page-view.ts";

export interface TrialObservers {
  downloader: PreviewDownloader;
  pageView: PageViewBuilder | null;
  /** The page has its last outcome, and only style sheets remain. */
  onPageDone: () => void;
  signal: AbortSignal;
}

/** So that a sheet which hangs does not keep the others from coming. */
const SHEETS_AT_ONCE = 4;

/** Wraps a trial's crawl, so that blocks and crawl delays reach the host's real rate limit. */
export function observePace(options: CrawlParts, downloader: PreviewDownloader): CrawlParts {
  return withOutcomes(options, async (outcome) => {
    const { lease, answer, result } = outcome;
    if (answer?.blocked) await downloader.reportBlock(hostOf(targetOf(lease).url), answer);
    if (result.kind !== "robots") return outcome;
    // The real rate limit enforces the crawl delay, so that a cached page is read without waiting.
    downloader.crawlDelaysMs.set(hostOf(lease.link.url), result.robots.crawlDelayMs);
    return { ...outcome, result: { ...result, robots: { ...result.robots, crawlDelayMs: 0 } } };
  });
}

/** Passes each outcome through `change` before it is settled. */
export function withOutcomes(options: CrawlParts, change: (outcome: Outcome) => Promise<Outcome>): CrawlParts {
  const changed = (frontier: Frontier): Frontier => ({
    claim: (ask) => frontier.claim(ask),
    settle: async (batch) => frontier.settle({ ...batch, outcomes: await Promise.all(batch.outcomes.map(change)) }),
  });
  return { ...options, store: { ...options.store, frontier: (asked) => changed(options.store.frontier(asked)) } };
}

/** Passes each claim through `change` before the crawl gets it. */
export function withClaims(store: Store, change: (claim: Claim) => Promise<Claim>): Store {
  const changed = (frontier: Frontier): Frontier => ({
    claim: async (ask) => change(await frontier.claim(ask)),
    settle: (batch) => frontier.settle(batch),
  });
  return { ...store, frontier: (asked) => changed(store.frontier(asked)) };
}

/** Wraps a preview's crawl: notes which copy the page is, and queues the page's style sheets. */
export function observeTrial(
  options: CrawlParts,
  { downloader, pageView, onPageDone, signal }: TrialObservers,
): CrawlParts {
  /** As the rule got it, which is after a hook's changes. */
  let lastRead: Page | null = null;

  async function follow(outcome: Outcome): Promise<Outcome> {
    const { lease, result } = outcome;
    if (lease.link.kind !== "page") return outcome;
    const copy = downloader.page;
    const page = lastRead ?? (copy && !copy.bodyless ? { ...copy.response, request: targetOf(lease) } : null);
    lastRead = null;
    if (result.kind !== "page" && result.kind !== "failed" && result.kind !== "skipped") {
      // If its next hop is refused, the site has given no page.
      downloader.page = null;
      return outcome;
    }
    const links = pageView && page?.body.length ? await pageView.show(page, signal) : [];
    onPageDone();
    return result.kind === "skipped" ? outcome : { ...outcome, result: { ...result, links } };
  }

  return {
    ...withOutcomes(options, follow),
    capacity: () => SHEETS_AT_ONCE,
    read(page, stop) {
      if (page.request.kind === "page") lastRead = page;
      // The page may be a copy that was fetched earlier.
      return options.read({ ...page, fetchedAt: downloader.page?.fetchedAt ?? page.fetchedAt }, stop);
    },
  };
}
