import type { ProxySettings } from "../../spider/task/task.ts";
import { failureOf } from "../http/failure.ts";
import type { Log } from "../log.ts";
import { proxyName } from "./address.ts";
import { checkProxy } from "./health.ts";
import { readProvider } from "./provider.ts";
import { type ProxyVerdict, Roster } from "./roster.ts";
import { ProviderSchedule } from "./schedule.ts";

export type { ProxyVerdict };

const TICK_MS = 250;
const CALL_TIMEOUT_MS = 10_000;
const MAX_CHECKS_AT_ONCE = 16;

export interface ProxyPool {
  start(): void;
  /** The proxy that the next request would take. Null when none is up, or the provider has not answered yet. */
  peek(): string | null;
  /** The same, and moves on under `rotate`. One that is back from a rest is given once, until that is reported. */
  take(): string | null;
  report(proxy: string, verdict: ProxyVerdict): void;
  close(): void;
}

export interface ProxyPoolOptions {
  log: Log;
  /** Called when a proxy can be taken that could not before. */
  onUp: () => void;
}

export function createProxyPool(settings: ProxySettings, options: ProxyPoolOptions): ProxyPool {
  return new TendedPool(settings, options);
}

/** Carries out what the roster and the provider's schedule decide. */
class TendedPool implements ProxyPool {
  readonly #settings: ProxySettings;
  readonly #options: ProxyPoolOptions;
  readonly #roster: Roster;
  readonly #schedule = new ProviderSchedule();
  readonly #calls = new Set<AbortController>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(settings: ProxySettings, options: ProxyPoolOptions) {
    this.#settings = settings;
    this.#options = options;
    this.#roster = new Roster(settings.strategy);
    this.#roster.list(settings.list);
  }

  start(): void {
    if (this.#timer || this.#closed) return;
    this.#timer = setInterval(() => this.#tend(), TICK_MS).unref();
    this.#tend();
  }

  peek(): string | null {
    return this.#roster.peek();
  }

  take(): string | null {
    return this.#roster.take(performance.now());
  }

  report(proxy: string, verdict: ProxyVerdict): void {
    if (this.#closed) return;
    const change = this.#roster.report(proxy, verdict, performance.now());
    if (change === "rests") this.#options.log.warn("A failing proxy rests", { proxy: proxyName(proxy), verdict });
    if (change !== "back") return;
    this.#options.log.info("A proxy is back", { proxy: proxyName(proxy) });
    this.#options.onUp();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    for (const call of this.#calls) call.abort();
  }

  #tend(): void {
    const now = performance.now();
    const { providerUrl } = this.#settings;
    if (providerUrl !== null && this.#schedule.begin(now, this.peek() === null)) void this.#refresh(providerUrl);
    const room = Math.max(0, MAX_CHECKS_AT_ONCE - this.#calls.size);
    for (const proxy of this.#roster.takeDue(now, room)) void this.#check(proxy);
  }

  async #check(proxy: string): Promise<void> {
    const cause = await this.#call((signal) => checkProxy(proxy, signal));
    if (this.#closed) return;
    if (cause !== null) this.#options.log.debug("A proxy failed its health check", { proxy: proxyName(proxy), cause });
    if (this.#roster.checked(proxy, cause === null, performance.now())) this.#options.onUp();
  }

  async #refresh(providerUrl: string): Promise<void> {
    const listed = await this.#call((signal) => readProvider(providerUrl, signal)).catch((error) => {
      if (!this.#closed)
        this.#options.log.warn("Could not read the list of proxies", { cause: failureOf(error).detail });
      return null;
    });
    this.#schedule.end(performance.now());
    if (!listed || this.#closed) return;
    const wasDown = this.peek() === null;
    this.#roster.list([...this.#settings.list, ...listed]);
    if (wasDown && this.peek() !== null) this.#options.onUp();
  }

  async #call<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const call = new AbortController();
    const timer = setTimeout(() => call.abort(new Error("no answer in time")), CALL_TIMEOUT_MS);
    this.#calls.add(call);
    try {
      return await work(call.signal);
    } finally {
      clearTimeout(timer);
      this.#calls.delete(call);
    }
  }
}
