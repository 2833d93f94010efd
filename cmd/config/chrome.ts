import { basename, resolve } from "node:path";
import { listOf } from "../../spider/task/input.ts";
import { quote, refuse } from "../../spider/task/problem.ts";
import { durationMs, sizeBytes } from "../../spider/task/units.ts";
import type { Config } from "./config.ts";
import type { Settings } from "./schema.ts";

const AGAINST_WEB_SECURITY = new Set([
  "disable-web-security",
  "allow-file-access",
  "allow-file-access-from-files",
  "allow-running-insecure-content",
  "disable-site-isolation-trials",
  "disable-site-isolation-for-policy",
  "unsafely-treat-insecure-origin-as-secure",
]);
const ISOLATION_FEATURES = /IsolateOrigins|site-?per-?process/i;
const SANDBOX_OFF = /^(no-sandbox|no-zygote-sandbox|single-process|disable-.*-sandbox)$/;

export function chromeOf(settings: Settings["chrome"] = {}, folder: string): Config["chrome"] {
  const { enabled = true, path, endpoint, max_browsers: maxBrowsers } = settings;
  for (const key of ["path", "args"] as const)
    if (endpoint !== undefined && settings[key] !== undefined)
      refuse(["chrome", key], "has no effect beside endpoint, where no browser is started; keep one of them");
  for (const key of ["prewarm", "max_idle_browsers"] as const)
    if (maxBrowsers !== undefined && (settings[key] ?? 0) > maxBrowsers)
      refuse(["chrome", key], `must be at most max_browsers, which is ${maxBrowsers}`);
  const { args, idle_timeout: idle, retire_after: age, retire_above_memory: memory } = settings;
  const options: Omit<Config["chrome"], "enabled"> = {
    // A bare name is looked for on PATH.
    path: path === undefined || basename(path) === path ? path : resolve(folder, path),
    endpoint,
    args: args === undefined ? undefined : listOf(args).map(checkArg),
    maxBrowsers,
    maxIdleBrowsers: settings.max_idle_browsers,
    prewarm: settings.prewarm,
    tabsPerBrowser: settings.tabs_per_browser,
    idleMs: idle === undefined ? undefined : Math.round(durationMs(idle, 1000)),
    retireAfterPages: settings.retire_after_pages,
    retireAfterMs: age === undefined ? undefined : Math.round(durationMs(age, 1000)),
    retireAboveBytes: memory === undefined ? undefined : sizeBytes(memory),
  };
  // A key that is present but undefined would hide the pool's default from a spread.
  return { enabled, ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) };
}

function checkArg(arg: string, index: number): string {
  const path = ["chrome", "args", index];
  const [, typed, value = ""] = /^--([a-z\d][\w-]*)(?:=(.*))?$/is.exec(arg) ?? [];
  if (!typed) refuse(path, `${quote(arg)} is not one flag; write it like "--lang=de"`);
  const name = typed.toLowerCase();
  if (AGAINST_WEB_SECURITY.has(name) || (name === "disable-features" && ISOLATION_FEATURES.test(value)))
    refuse(
      path,
      `${quote(arg)} switches off web security, which keeps crawled pages from each other and from this machine`,
    );
  if (SANDBOX_OFF.test(name)) refuse(path, `${quote(arg)} switches off the sandbox, which is left off only under root`);
  return arg;
}
