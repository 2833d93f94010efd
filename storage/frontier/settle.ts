// Invariant: a page's items are stored in the transaction that first makes its row `done`, and never otherwise.
import { type Batch, type Failure, type Outcome, targetOf } from "../../engine/frontier.ts";
import type { SkipReason } from "../../engine/ledger.ts";
import { refund } from "../../engine/politeness/budget.ts";
import { judge } from "../../engine/politeness/retry.ts";
import type { Link } from "../../spider/request.ts";
import { hostOf } from "../../spider/url.ts";
import { indexResponses } from "../archive/responses.ts";
import { type History, historyOf, linkOf, type RequestRow, remember } from "../request-row.ts";
import { discover, type Found, saveLinks, shorten, type Way } from "./discover.ts";
import { countFills, Harvest } from "./harvest.ts";
import { findHolder, hold } from "./holders.ts";
import { observe } from "./host-health.ts";
import { acceptRobots, loseRobots } from "./robots.ts";
import type { RunHost } from "./run-hosts.ts";
import type { RunTransaction } from "./run-transaction.ts";
import { endSession, loseLogin, openSession } from "./session.ts";
import { NO_ITEMS, saveYields, storedLinks, type YieldRow } from "./yields.ts";

export interface Settler {
  processId: string;
  capMs: (host: string) => number;
  refusal: (link: Link) => SkipReason | null;
  /** Whether the ledger surely has this key at this depth or less. */
  knows: (key: string, depth: number) => boolean;
  held: ReadonlyMap<number, RequestRow>;
}

/** Applies a batch of outcomes, and answers with the links that are in the ledger once it commits. */
export async function settle(tx: RunTransaction, batch: Batch, settler: Settler): Promise<Found[]> {
  const { outcomes, keep } = batch;
  const hosts = new Set([...outcomes.map(({ lease }) => lease.host), ...keep.keys()]);
  await tx.budgets.lock(hosts);
  await tx.requests.loadIds(
    outcomes.map(({ lease }) => lease.id),
    settler.held,
  );
  await tx.requests.loadKeys(
    outcomes.flatMap(({ lease, result }) => (result.kind === "hop" ? result.hop : lease.hop)?.link.key ?? []),
  );
  await tx.hosts.loadNames(outcomes.flatMap(otherHostsOf));

  const settlement = new Settlement(tx, settler);
  for (const outcome of outcomes) {
    const row = tx.requests.byId(outcome.lease.id);
    if (row?.state === "leased" && row.lease === outcome.lease.token) await settlement.apply(row, outcome);
  }
  for (const host of hosts) {
    const holder = findHolder(tx, tx.budgets.of(host), settler.processId);
    const kept = keep.get(host);
    if (holder) hold(tx, holder, Math.min(kept ?? holder.held, holder.held), kept ?? holder.demand);
  }
  return settlement.finish();
}

/** The hosts that an outcome touches besides the one it was fetched from. */
function otherHostsOf({ lease, result }: Outcome): string[] {
  const owner = lease.link.kind === "robots" || result.kind === "logged_out" ? [hostOf(lease.link.url)] : [];
  return result.kind === "hop" ? [...owner, hostOf(result.hop.link.url)] : owner;
}

class Settlement {
  readonly #tx: RunTransaction;
  readonly #settler: Settler;
  readonly #harvest: Harvest;
  readonly #yields: YieldRow[] = [];
  readonly #linking: { row: RequestRow; links: Link[] }[] = [];
  readonly #refused: Found[] = [];
  readonly #ways: Way[] = [];
  readonly #archived: Parameters<typeof indexResponses>[1] = [];
  readonly #givenUp = new Map<RunHost, Failure>();
  #allFail: Failure | null = null;

  constructor(tx: RunTransaction, settler: Settler) {
    this.#tx = tx;
    this.#settler = settler;
    this.#harvest = new Harvest(tx);
  }

  async apply(row: RequestRow, outcome: Outcome): Promise<void> {
    const tx = this.#tx;
    const { lease, via, answer, result } = outcome;
    const host = tx.hosts.byId(row.host_id);
    if (outcome.archived) this.#archived.push({ asked: lease, entry: outcome.archived });
    if (result.kind === "returned" && !result.sent) {
      refund(tx.progress.fullAt, tx.task.politeness, tx.now - lease.bookedAt);
      tx.account.refundMs += Math.max(0, tx.account.quota.intervalMs - (tx.now - lease.bookedAt));
      host.state.notBefore = Math.min(host.state.notBefore, tx.now);
    }
    if (result.kind === "again") remember(row, { repeats: lease.repeats + 1 });
    if (result.kind === "returned" || result.kind === "again") return tx.requests.queue(row, host);

    const before = historyOf(row);
    const failure = observe(tx, {
      host,
      outcome,
      firstAttempt: !before.attempts,
      capMs: this.#settler.capMs(host.name),
    });
    if (failure) this.#givenUp.set(host, failure);
    if (result.kind === "render") {
      remember(row, { render: result.why });
      return tx.requests.queue(row, host);
    }
    if (result.kind === "logged_out") {
      this.#allFail = endSession(tx, row, lease, result.detail) ?? this.#allFail;
      return;
    }
    if (result.kind === "hop") {
      if (result.render) remember(row, { render: result.render });
      // This way may get there first, so it takes along what the page's own first parent carried.
      const known = tx.requests.byKey(result.hop.link.key);
      const carried = known && linkOf(known).carry;
      const link = carried ? { ...result.hop.link, carry: { ...result.hop.link.carry, ...carried } } : result.hop.link;
      row.hop = JSON.stringify({ ...result.hop, link });
      return tx.requests.queue(row);
    }

    remember(row, {
      attempts: (before.attempts ?? 0) + 1,
      status: answer?.status,
      fetcher: via?.fetcher,
      fetcherReason: via?.why ?? undefined,
      etag: answer?.etag ?? undefined,
      lastModified: answer?.lastModified ?? undefined,
    });
    if (row.kind === "login" && result.kind !== "failed") return openSession(tx, row);
    switch (result.kind) {
      case "robots":
        return acceptRobots(tx, row, result.robots);
      case "skipped":
        if (result.target)
          this.#refused.push({ link: result.target, refusal: result.reason, parentId: row.id, depth: row.depth });
        return tx.requests.close(row, "skipped", result.reason, result.detail);
      case "failed":
        countFills(tx, targetOf(lease).rule, result.probes);
        if (result.links.length) {
          this.#linking.push({ row, links: result.links });
          const links = storedLinks(result.links);
          this.#yields.push({ run_id: row.run_id, request_id: row.id, stamp: null, links, fills: "", ...NO_ITEMS });
        }
        return this.#fail(row, outcome, result.failure, before);
      case "page": {
        tx.progress.storedBytes += result.blobBytes ?? 0;
        // A file is kept under the URL that its items name, wherever that led.
        if (row.kind === "file") return tx.requests.close(row, "done", "file");
        tx.progress.session.fruitless = 0;
        const storedBefore = tx.requests.byKey(targetOf(lease).key)?.state === "done";
        const final = this.#finalRow(row, targetOf(lease));
        if (storedBefore) return;
        final.history = row.history;
        final.hop = null;
        tx.requests.close(final, "done", final.kind === "page" ? null : final.kind);
        this.#yields.push({
          run_id: final.run_id,
          request_id: final.id,
          stamp: null,
          links: storedLinks(result.links),
          fills: countFills(tx, final.rule, result.probes),
          ...this.#harvest.append(final, result.items),
        });
        this.#linking.push({ row: final, links: result.links });
      }
    }
  }

  async finish(): Promise<Found[]> {
    const tx = this.#tx;
    await this.#harvest.flush();
    await saveYields(tx, this.#yields);
    if (this.#archived.length) await indexResponses(tx, this.#archived);
    await shorten(tx, this.#ways);
    if (tx.task.scope.maxDepth !== null) {
      await saveLinks(
        tx,
        this.#linking.filter(({ row }) => row.depth > 0).map(({ row, links }) => ({ id: row.id, links })),
      );
    }
    const found = [...this.#refused, ...this.#newLinks()];
    await discover(tx, found);
    for (const [host, { reason, detail }] of this.#givenUp) {
      await tx.requests.closeAll("host_id = ?", [host.id], "dead", reason, detail);
    }
    if (this.#allFail) await tx.requests.closeAll("1 = 1", [], "dead", this.#allFail.reason, this.#allFail.detail);
    return found;
  }

  /** A redirect settles the row of its final URL too. */
  #finalRow(row: RequestRow, target: Link): RequestRow {
    const { requests } = this.#tx;
    const final = requests.byKey(target.key) ?? requests.create(target, row.id, row.depth);
    if (final === row) return row;
    requests.close(row, "redirected");
    this.#ways.push({ key: target.key, parentId: row.id, depth: row.depth });
    return final;
  }

  #fail(row: RequestRow, { lease, answer }: Outcome, failure: Failure, before: History): void {
    const tx = this.#tx;
    const { served } = tx.hosts.byId(row.host_id).state;
    const excused = before.excused ?? 0;
    const hostMoves = lease.probe || served !== before.served;
    const attempt = { failure, answer, spent: (before.attempts ?? 0) - excused, excused, hostMoves };
    const verdict = judge(attempt, tx.task.fetching.retry, tx.now, Math.random());
    // An archive would give the same answer again.
    if (verdict.kind === "retry" && tx.task.archive !== "read") {
      if (verdict.excused) remember(row, { excused: excused + 1, served });
      tx.requests.wait(row, verdict.dueAt, failure.reason, failure.detail);
    } else if (row.kind === "login") {
      this.#allFail = loseLogin(tx, row, failure);
    } else if (row.kind === "robots") {
      const lost = loseRobots(tx, row, failure);
      if (lost) this.#givenUp.set(lost.host, lost.failure);
    } else {
      tx.requests.close(row, "dead", failure.reason, failure.detail);
    }
  }

  #newLinks(): Found[] {
    const { knows, refusal } = this.#settler;
    const found = new Map<string, Found>();
    for (const { row, links } of this.#linking) {
      // What a sitemap lists is a start of the crawl, like the sitemap itself.
      const depth = row.kind === "sitemap" ? row.depth : row.depth + 1;
      for (const link of links) {
        if (knows(link.key, depth)) continue;
        const first = found.get(link.key);
        if (!first) found.set(link.key, { link, refusal: refusal(link), parentId: row.id, depth });
        else if (depth < first.depth) Object.assign(first, { parentId: row.id, depth });
      }
    }
    return [...found.values()];
  }
}
