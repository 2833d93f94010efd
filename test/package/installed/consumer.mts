// A user's program. It is compiled against the installed package, and run with the URL of a site.
import { crawl, createHttpFetcher, defineTask, InputError, run, type Sink, type SinkInput } from "spinneret";

const task = defineTask({
  name: "typed",
  seeds: [process.argv[2]!],
  rate_limit: "none",
  rules: {
    page({ $, follow }) {
      for (const link of $("a")) follow($(link).attr("href"));
      // @ts-expect-error `$` is cheerio's, and not `any`
      if ($.noSuchMethod) return;
      return { title: $("h1").text() };
    },
  },
});

// @ts-expect-error a key that tasks do not have
defineTask({ name: "wrong", rules: {}, max_page: 1 });
// @ts-expect-error a type that comes from the schema
export const hook: SinkInput = { type: "webhook", url: 1 };

let delivered = 0;
const counter: Sink = {
  async write({ parcels }) {
    delivered += parcels.length;
    return [];
  },
};

const titles: string[] = [];
const options = { data: "typed-data", fresh: true, fetcher: createHttpFetcher(), sinks: { counter } };
for await (const { title } of crawl<{ title: string }>(task, options)) titles.push(title);
const refused = await run("no-such-task.toml").catch((error: unknown) => error instanceof InputError);
console.log(JSON.stringify({ titles: titles.sort(), delivered, refused }));
