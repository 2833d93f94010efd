// A standing run between a Redis list and a webhook, for a scenario to take its leader from.
import { expect, onTestFinished } from "vitest";
import { startRedis } from "../../scripts/servers/redis.mjs";
import { titlesOf, titleTask } from "../crawl/project.ts";
import { NEVER, startReceiver } from "../delivery/support.ts";
import { startSinkRelay } from "../sinks/relay.ts";
import { until } from "../support/cli.ts";
import { page, startSite } from "../support/site.ts";

const STATUS = "/api/tasks/standing/status";

export async function startStanding(fleet) {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const [relay, site] = [await startSinkRelay(redis.port), await startSite(({ path }) => page(path))];
  const [paths, unanswered] = [[], []];
  let hangs = false;
  const receiver = await startReceiver((batch) => (hangs ? unanswered.push(batch) && NEVER : 200));
  const intake = { type: "redis", url: `redis://127.0.0.1:${relay.port}`, list: "urls" };
  const sinks = { type: "webhook", url: receiver.url(), batch_wait: "0s" };
  await fleet.submit(titleTask([], { name: "standing", intake, sinks }));

  function push() {
    const more = Array.from({ length: 10 }, (_, n) => `/m/${paths.length + n}`);
    paths.push(...more);
    return redis.client.rpush("urls", ...more.map(site.url));
  }

  return {
    /** Leaves the leader with messages that it has stored and not acknowledged, and a write that has no answer. */
    async catchMidway() {
      const before = unanswered.length;
      hangs = true;
      relay.breakAt("LREM", "stall");
      await push();
      await until(() => relay.seen.broken && unanswered.length > before);
    },
    /** Once that leader is away. */
    async goOn() {
      hangs = false;
      relay.mend();
      await push();
    },
    caughtUp: () => fleet.when(STATUS, ({ sinks: [sink] }) => sink.delivered >= paths.length),
    async end() {
      await fleet.call("POST", "/api/tasks/standing/cancel", {});
      const report = await fleet.when(STATUS, ({ sinks: [sink] }) => sink.state === "done");
      const all = paths.map(String).toSorted();
      expect([titlesOf(await fleet.items("standing")), receiver.titles()]).toEqual([all, all]);
      expect(report).toMatchObject({ intakes: [{ queued: all.length }], sinks: [{ delivered: all.length, lag: 0 }] });
      expect(report.intakes[0].taken).toBeGreaterThan(all.length);
      expect(await redis.client.keys("*")).toEqual([]);
      for (const batch of unanswered)
        expect(receiver.batches.filter((each) => each.batch === batch.batch)).toEqual([batch, batch]);
    },
  };
}
