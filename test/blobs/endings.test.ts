import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { downloadEnding } from "../../spider/file-types.ts";
import { fileLink, fileReference, serviceLink } from "../../spider/request.ts";
import { recrawler, startCachingSite } from "../recrawl/support.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";

shareReadingThreads();

test.each([
  ["/get.php?id=1", "application/pdf", "", ".pdf"],
  ["/photo", "IMAGE/JPEG; q=1", "", ".jpg"],
  ["/a.jpeg?w=9", "image/jpeg", "", ".jpeg"],
  ["/a.jpg", "image/webp", "", ".webp"],
  ["/a.csv", "application/vnd.ms-excel", "", ".csv"],
  ["/a.dwg", "application/octet-stream", "", ".dwg"],
  ["/get.html", "application/zip", "", ".zip"],
  ["/get.aspx", "application/octet-stream", "", ""],
  ["/get", "application/octet-stream", 'attachment; filename="a;b.XLSX"', ".xlsx"],
  ["/get", "text/plain", "attachment; filename=a.bin; filename*=UTF-8''%E4%B8%80.csv", ".csv"],
  ["/get", "application/pdf", 'attachment; filename="get.php"', ".pdf"],
  ["/get", "application/pdf", "inline; filename=Report.final", ".pdf"],
  ["/get", "", 'attachment; filename="a./../../b"', ""],
])("%s as %s with %j ends in %j", (path, type, disposition, ending) => {
  const headers = { "content-type": type, "content-disposition": disposition };
  expect(downloadEnding(headers, [`https://a.example${path}`])).toBe(ending);
});

test("a request from a store of format 1 keeps the name that its item has", () => {
  const url = "https://a.example/get.php?id=1";
  const [old, now] = [serviceLink("file", url), fileLink(url)];
  expect(fileReference(old)).toBe(`${fileReference(now)}.php`);
  expect(now.key).not.toBe(old.key);
});

test("a download has the ending of its format, and its reference leads to it, also after a 304", async () => {
  const pdf = { headers: { "content-type": "application/pdf" }, body: "%PDF" };
  const site = await startCachingSite({ "/": '<a href="/get.php">a</a>', "/get.php": pdf });
  const crawl = recrawler({
    seeds: site.url("/"),
    rules: { page: { fields: { file: { selector: "a", type: "file" } } } },
  });
  for (const status of [200, 304]) {
    const { run_id, stored } = await crawl();
    const [{ file }] = stored;
    const folder = join(crawl.data, "blobs", String(run_id));
    expect(site.take()).toContain(`${status} /get.php`);
    expect(file).toMatch(/^files\/\w{32}$/);
    expect(readdirSync(join(folder, "files")).map((name) => `files/${name}`)).toEqual([file, `${file}.pdf`]);
    expect(readFileSync(join(folder, file), "utf8")).toBe("%PDF");
  }
});
