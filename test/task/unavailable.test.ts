import { expect, test } from "vitest";
import { parseTask } from "../../spider/task/parse.ts";
import { unavailableSettings } from "../../spider/task/unavailable.ts";

const url = "https://a.example/";
const page = (rule) => ({ rules: { page: rule } });
const unavailable = (settings) => unavailableSettings(parseTask({ seeds: url, ...page({}), ...settings }));

test.each([
  { fetcher: "http", reload: false, archive: false, schedule_type: "ONCE", max_run_retries: 0 },
  { proxy: { enabled: false, list: ["http://p.example:3128"] }, chrome: {}, sinks: [], notify_on: [] },
  { fetcher: "auto", chrome: { wait_for: "b" }, proxy: "http://p.example:3128", blocked_when: "#wall" },
  { login: { url, form: { user: "u" } }, challenge_url: url, ...page({ fields: { f: { type: "file" } } }) },
  { custom_scripts: { pre_request: "sign" }, ...page({ script: "mine" }) },
  { proxy_strategy: "none", storage: { type: "database" }, output_format: "csv" },
  { priority: 1, workers: 2, requires: ["gpu=yes"], item_pipeline: "clean", description: "d", labels: ["l"] },
  page({ fields: { script: "script", chrome: { selector: "b", default: { type: "markdown" } } } }),
])("lets %j run", (settings) => {
  expect(unavailable(settings)).toEqual([]);
});
