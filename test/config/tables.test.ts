import { expect, test } from "vitest";
import { loadConfig } from "../../cmd/config/load.ts";
import { scratch } from "../support/scratch.ts";

const load = (text) => loadConfig(scratch({ "c.toml": text })("c.toml"));

test("by default there is no blob store, and Chrome is on with the pool's own limits", async () => {
  const { blobs, chrome } = await load("");
  expect({ blobs, chrome }).toStrictEqual({ blobs: null, chrome: { enabled: true } });
});

test("paths are relative to the file", async () => {
  const at = scratch({ "c.toml": 'blobs.dir = "kept"\nchrome.path = "bin/chrome"' });
  expect(await loadConfig(at("c.toml"))).toMatchObject({
    blobs: { kind: "folder", path: at("kept") },
    chrome: { path: at("bin/chrome") },
  });
});

test("[blobs] names a bucket", async () => {
  const { blobs } = await load(`[blobs]
    Bucket = "crawls"
    prefix = "a"
    endpoint = "http://127.0.0.1:1"
    region = "eu-west-1"
    AccessKeyId = "k"
    secret_access_key = "s"`);
  const place = { bucket: "crawls", prefix: "a", endpoint: "http://127.0.0.1:1", region: "eu-west-1" };
  expect(blobs).toEqual({ kind: "s3", ...place, credentials: { accessKeyId: "k", secretAccessKey: "s" } });
});

test("[chrome] gives the pool's options", async () => {
  const { chrome } = await load(`[chrome]
    enabled = false
    path = "chromium"
    args = "--lang=de"
    max_browsers = 4
    max_idle_browsers = 0
    prewarm = 2
    tabs_per_browser = 3
    idle_timeout = 5
    retire_after_pages = 50
    retire_after = "1h"
    retire_above_memory = "1GB"`);
  expect(chrome).toEqual({
    enabled: false,
    path: "chromium",
    args: ["--lang=de"],
    maxBrowsers: 4,
    maxIdleBrowsers: 0,
    prewarm: 2,
    tabsPerBrowser: 3,
    idleMs: 5000,
    retireAfterPages: 50,
    retireAfterMs: 3_600_000,
    retireAboveBytes: 2 ** 30,
  });
});

test("a master's RegisterTTL is its lease", async () => {
  expect((await load("MasterServer.RegisterTTL = 9")).master.etcd).toEqual({ endpoints: [], masterTtlMs: 9000 });
});

test.each([
  ["[blobs]", "blobs: give dir for a folder, or bucket for S3"],
  ['blobs = { dir = "a", bucket = "abc" }', "blobs.bucket: is for S3"],
  ['blobs = { bucket = "abc", access_key_id = "k" }', "go together"],
  ['blobs.bucket = "s3://abc/d"', "blobs.bucket: must be the name of a bucket"],
  ['blobs = { bucket = "abc", endpoint = "localhost:9000" }', "blobs.endpoint: must be a URL"],
  ['chrome.args = ["--lang=de", "--Disable-Web-Security=1"]', /chrome.args\[1\]: .* web security/],
  ['chrome.args = ["--disable-features=Translate,IsolateOrigins"]', "web security"],
  ['chrome.args = ["-disable-web-security"]', "is not one flag"],
  ['chrome.args = ["--no-sandbox"]', "switches off the sandbox"],
  ['chrome = { endpoint = "ws://127.0.0.1:1", path = "a" }', "chrome.path: has no effect beside endpoint"],
  ["chrome = { max_browsers = 1, prewarm = 2 }", "chrome.prewarm: must be at most max_browsers"],
  ["MasterServer.RegisterInterval = 15", "MasterServer.RegisterInterval: has no effect"],
])("refuses %s", async (text, message) => {
  await expect(load(text)).rejects.toThrow(message);
});
