// Invariant: a page's items are stored in the transaction that first makes its row `done`, and never otherwise.
import { type Batch, type Failure, type Lease, type Outcome, type Result, targetOf } from "../../engine/frontier.ts";
import type { SkipReason } from "../../engine/ledger.ts";
import { refund } from "../../engine/politeness/budget.ts";
import { judge } from "../../engine/politeness/retry.ts";
import type { Stamps } from "../../engine/recrawl/stamps.ts";
import type { Link } from "../../spider/request.ts";
import { hostOf } from "../../spider/url.ts";
import { indexResponses } from "../archive/responses.ts";
import { type History, historyOf, linkOf, type RequestRow, remember } from "../request-row.ts";
import { discover, type Found, saveLinks, shorten, type Way } from "./discover.ts";
import { type Kept, loadKept } from "./earlier.ts";
import { countFills, Harvest } from "./harvest.ts";
import { findHolder, hold } from "./holders.ts";
import { observe } from "./host-health.ts";
import { acceptRobots, loseRobots } from "./robots.ts";
import type { RunHost } from "./run-hosts.ts";
import type { RunTransaction } from "./run-transaction.ts";
import { endSession, loseLogin, openSession } from "./session.ts";
import { NO_ITEMS, saveYields, storedLinks, type YieldRow } from "./yields.ts";

type Read = Extract<Result, { kind: "page" }>;

export interface Settler {
  stamps: Stamps;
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

  const settlement = new Settlement(tx, settler, await loadKept(tx, outcomes));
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
  readonly #kept: Map<number, Kept>;
  readonly #harvest: Harvest;
  readonly #yields: YieldRow[] = [];
  readonly #linking: { row: RequestRow; links: Link[] }[] = [];
  readonly #refused: Found[] = [];
  readonly #ways: Way[] = [];
  readonly #archived: Parameters<typeof indexResponses>[1] = [];
  readonly #givenUp = new Map<RunHost, Failure>();
  #allFail: Failure | null = null;

  constructor(tx: RunTransaction, settler: Settler, kept: Map<number, Kept>) {
    this.#kept = kept;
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
    const again = result.kind === "again" || (result.kind === "unchanged" && !this.#kept.has(lease.id));
    if (again) remember(row, { repeats: lease.repeats + 1 });
    if (result.kind === "returned" || again) return tx.requests.queue(row, host);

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

    // An archived page was asked for with another version's headers, and is read with its credentials masked.
    const validators = tx.task.archive === "read" ? null : answer;
    remember(row, {
      attempts: (before.attempts ?? 0) + 1,
      status: answer?.status,
      fetcher: via?.fetcher,
      fetcherReason: via?.why ?? undefined,
      etag: validators?.etag ?? undefined,
      lastModified: validators?.lastModified ?? undefined,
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
      case "page":
        return this.#done(row, lease, result, result.blobBytes);
      case "unchanged":
        // A 304 need not repeat the validators.
        remember(row, { etag: lease.earlier?.etag, lastModified: lease.earlier?.lastModified });
        return this.#done(row, lease, this.#kept.get(lease.id)!, result.blobBytes);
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

  #done(row: RequestRow, lease: Lease, { items, links, probes }: Kept | Read, blobBytes = 0): void {
    const tx = this.#tx;
    const target = targetOf(lease);
    const isRead = Array.isArray(items);
    tx.progress.storedBytes += blobBytes;
    // A file is kept under the URL that its items name, wherever that led.
    let final = row;
    if (row.kind !== "file") {
      tx.progress.session.fruitless = 0;
      const storedBefore = tx.requests.byKey(target.key)?.state === "done";
      final = this.#finalRow(row, target);
      if (storedBefore) return;
      Object.assign(final, { history: row.history, hop: null });
      this.#linking.push({ row: final, links });
    }
    tx.requests.close(final, "done", final.kind !== "page" ? final.kind : isRead ? null : "unchanged");
    this.#yields.push({
      run_id: final.run_id,
      request_id: final.id,
      stamp: this.#settler.stamps.of(target, lease.hop),
      links: storedLinks(links),
      fills: countFills(tx, final.rule, probes),
      ...(isRead ? this.#harvest.append(final, items) : this.#harvest.copy(final, items)),
    });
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
