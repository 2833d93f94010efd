import { expect, test } from "vitest";
import { LANGUAGES } from "../../spider/page/steps/calendar.ts";
import { parseDate } from "../../spider/page/steps/date.ts";
import { value } from "./read.ts";

/** A Wednesday. */
const NOW = "2026-03-18T10:20:30.400Z";
const read = (text, { language = "", order = null, now = NOW, label = "fields.v" } = {}) =>
  parseDate(text, { fetchedAtMs: Date.parse(now), label, language: () => language, order: () => order })?.value ?? null;

/** Each line is a value, and then texts that give it. */
function table(lines) {
  return lines
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [expected, ...texts] = line.split(" | ").map((part) => part.trim());
      return texts.map((text) => [text, expected === "null" ? null : expected]);
    });
}

test.each(
  table(`
  2026-03-14T19:30:00 | 14 March 2026, 19:30-22:00 | 14 March 2026 19:30 – 22:00 | 2026-03-14 19:30-22:00 | 2026-03-14T19:30-22:00
  2026-03-14T19:30:00 | March 14, 2026 7:30-10 pm | March 14, 2026, from 7:30 to 10:00 p.m. | 14 March 2026 19:30-02:00 | 14.03.2026, 19.30–22.00 Uhr
  2026-03-14T19:30:00 | 14 mars 2026 de 19h30 à 22h | 2026年3月14日(土) 19:30～22:00 | 19:30, 14 March 2026 | 7:30 PM · Mar 14, 2026
  2026-03-14T19:30:00 | 14 March 2026 19:30 - 15 March 2026 02:00 | 14 March 19:30 – 15 March 2026 02:00 | 19:30-22:00, Saturday 14 March 2026
  2026-03-14T09:00:00 | 2026-03-14 09:00-11:00 | 14 March 2026 9:00-5:00 | March 14, 2026 9-11am | March 14, 2026 9–1 pm | 14. März 2026, 9-17 Uhr
  2026-03-14T18:30:00Z | 14 March 2026, 19:30-22:00 CET | 14.03.2026 19:30 Uhr MEZ | 14 March 2026 2:30 pm ET | 2026-03-15 02:30 (UTC+8) | 2026年3月15日 02:30 CST
  2026-03-14T18:30:00Z | 2026-03-14 13:30-05:00 | 2026-03-14 15:00-0330 | 14 Mar 2026 12:30 UTC−06:00 | 14 Mar 2026 12:30 GMT–6 | 14 Mar 2026 12:30 -06:00
  2026-03-14T18:30:00Z | 15 Maret 2026 pukul 01.30 WIB | Sat Mar 14 2026 19:30:00 GMT+0100 (CET) | 2026-03-14 13:30:00-05 | 2026-03-14T13:30−05:00
  2026-03-14T13:10:00Z | 2026-03-14T08:10-05:00 | 2026-03-14T03:10-10:00 | 2026-03-14 03:10:00-10:00 | Sat Mar 14 14:10:00 CET 2026
  2026-03-14T18:45:00 | 14 de marzo de 2026, 6:45 p. m. | 14 de marzo de 2026 a las 6:45 de la tarde | 14. März 2026, 18.45 Uhr | 14 mars 2026 à 18 h 45
  2026-03-14T18:45:00 | 14 de março de 2026 às 18h45 | 14 marzo 2026 alle ore 18.45 | 14 maart 2026 om 18.45 uur | 14 mars 2026 kl. 18.45 | 14 marca 2026 r., godz. 18.45
  2026-03-14T18:45:00 | 14 марта 2026 г. в 18:45 | 14 Mart 2026 Cumartesi 18:45 | 2026/3/14 下午 06:45 | 2026年3月14日 星期六 晚上6点45分 | 2026年3月14日 午後6時45分
  2026-03-14T18:45:00 | 2026년 3월 14일 (토) 오후 6시 45분 | 2026. 3. 14. 오후 6:45 | ２０２６／３／１４　１８：４５ | 14 March 2026 6.45pm | 14 March 2026 18:45 est la date
  2026-03-14T00:30:00 | 2026/3/14 上午12:30 | 2026年3月14日 午前0時半 | March 14, 2026 12:30 AM
  2026-03-14T12:00:00 | March 14, 2026 at noon | 2026年3月14日 中午12点 | 14 marts 2026 kl. 12
  2026-03-14 | 14–16 March 2026 | March 14-16, 2026 | 14.–16. März 2026 | du 14 au 16 mars 2026 | del 14 al 16 de marzo de 2026 | 14.-16.03.2026
  2026-03-14 | Sat 14 – Mon 16 March 2026 | 14 March – 2 April 2026 | March 14 to April 2, 2026 | 14.03. - 02.04.2026 | 14/03 - 02/04/2026 | 2026年3月14日～16日
  2026-03-14 | 14, 15 and 16 March 2026 | с 14 по 16 марта 2026 года | 14.03.2026 - 16.03.2026 | Episode 12 - 14 March 2026 | Top 10 March 14, 2026
  2026-03-14 | 14 March 2026, 12.50 € | 14 March 2026 - 5 comments | 2 days ago (14 March 2026) | 14-Mar-26 | 14.03.26 | 2026‑03‑14 | 14 March 2026 at 10 Downing Street
  2026-03-14 | 14 March | Mar 14 | 3月14日 | 3월 14일 | 14.03. | 03-14 | 14–16 March | Sat 14/3 | Saturday | last Saturday | 上周六 | 土曜日 | 4 days ago | 4d
  2025-12-28 | 28 December – 3 January 2026 | Dec 28 - Jan 3, 2026 | 28 Dec 2025 – 3 Jan 2026 | Dec 28
  2024-03-14 | 令和6年3月14日 | 24年3月14日 | 2024, March 14 | Mar 14 '24 | 14 March 2024 · 2h 30m
  2026-07-04 | 4 July
  2025-07-04 | Posted 4 July | Friday, 4 July
  2026-03-18T07:00:00Z | 3 hours ago | about three hours ago | 3h | 3 hrs ago | Ada · 3h | 3時間前 | 3시간 전 | 三小时前 | Posted by Ada 3h ago
  2026-03-18T09:00:00Z | an hour ago | vor einer Stunde | час назад | godzinę temu | 1 hour 20 minutes ago
  2026-03-18T09:50:00Z | half an hour ago | 半小时前 | 三十分钟前 | 30m
  2026-03-18T10:20:00Z | just now | 刚刚 | 방금 전
  2026-03-17T14:30:00 | yesterday 14:30 | Yesterday at 2:30 PM | 昨天 14:30 | gestern, 14.30 Uhr | hier à 14h30 | вчера в 14:30 | 어제 오후 2:30 | 14:30 yesterday | Tue 14:30
  2026-03-16 | 前天 | vorgestern | avant-hier | the day before yesterday | 一昨日
  2026-03-20 | in 2 days | next Friday | due Friday | 后天
  2026-03-04 | 2 weeks ago
  2025-12 | 3 months ago | 3mo
  2024 | 2 years ago
  null | 5 min read | 3 days | for 3 days | 5 out of 10 | Gen 2 | 4.5 | 3/4 cup | 10-12 people | Buy now | Sun cream | 3 may apply | 01/02/2024 | 1.2.10 | 31 February 2026 | 14:30
`),
)("date reads %j as %s", (text, expected) => {
  expect(read(text)).toBe(expected);
});

test("date reads back what each language writes", () => {
  const date = Date.UTC(2025, 10, 23, 18, 45);
  const expected = { second: "2026-03-18T10:20:25Z", minute: "2026-03-18T10:15:00Z", hour: "2026-03-18T05:00:00Z" };
  const past = { ...expected, day: "2026-03-13", week: "2026-02-11", month: "2025-10", year: "2021" };
  for (const language of LANGUAGES) {
    for (const dateStyle of ["full", "long", "medium"]) {
      for (const hour12 of [false, true]) {
        const text = new Date(date).toLocaleString(language, {
          dateStyle,
          timeStyle: "short",
          hour12,
          timeZone: "UTC",
        });
        expect.soft(read(text), text).toBe("2025-11-23T18:45:00");
      }
    }
    const range = new Intl.DateTimeFormat(language, { dateStyle: "long", timeZone: "UTC" });
    for (const days of [2, 12, 45]) {
      const text = range.formatRange(date, date + days * 86_400_000);
      expect.soft(read(text), text).toBe("2025-11-23");
    }
    for (const style of ["long", "short"]) {
      const format = new Intl.RelativeTimeFormat(language, { style });
      for (const [unit, value] of Object.entries(past))
        expect.soft(read(format.format(-5, unit)), format.format(-5, unit)).toBe(value);
      expect.soft(read(format.format(2, "day")), format.format(2, "day")).toBe("2026-03-20");
      expect.soft(read(format.format(-1, "hour")), format.format(-1, "hour")).toBe("2026-03-18T09:00:00Z");
    }
  }
});

test("a date without a year may be in the next one", () => {
  expect(read("3 January", { now: "2026-12-20T00:00:00Z" })).toBe("2027-01-03");
  expect(read("3 January", { now: "2026-12-20T00:00:00Z", label: "fields.published" })).toBe("2026-01-03");
});

test.each([
  ['<html lang="en-US">', "2026-01-02"],
  ['<html lang="en-GB">', "2026-02-01"],
  ['<html lang="fr">', "2026-02-01"],
  ['<html lang="en"><meta property="og:locale" content="en_AU">', "2026-02-01"],
  ['<html lang="en-US"><i>25/01/2026</i>', "2026-02-01"],
  ["<i>01/25/2026</i>", "2026-01-02"],
  ['<html lang="fr"><i>01/25/2026, 25/01/2026</i>', null],
  ['<html lang="en">', null],
  ['<html lang="xx">', null],
  ['<html lang="ja">', null],
])("after %s, 01/02/2026 is %s", async (start, expected) => {
  expect(await value({ selector: "p", post_process: ["date"] }, `${start}<p>01/02/2026</p>`)).toBe(expected);
});

test("a format may leave out the year", async () => {
  const field = { selector: "p", post_process: [{ date: "MM/DD" }] };
  expect(await value(field, "<p>03/04 5pm</p>", { page: { fetchedAt: NOW } })).toBe("2026-03-04T17:00:00");
});

test.each(
  table(`
  2018-12-21 | 21.dez.2018 | 21Dec2018 | Dec.21,2018 | Dec/21/2018 | 21 Dec (2018) | Dec 21 · 2018 | December 21st of 2018 | 21 Dec , 2018 | 2018, 21 December
  2018-12-21T12:55:00 | 21.dez.2018 às 12h55 | Dec 21, 2018 12:55p
  2018-12-21T19:30:00 | Dec 21, 2018 7:30p
  2018-12-21T00:30:00 | Dec 21, 2018 12:30a
  2026-03-05 | 5 March · 2034 views | Mar 5 - 1200
  2026-03-16 | a couple of days ago
`),
)("the less usual spelling %j is %j", (text, expected) => {
  expect(read(text)).toBe(expected);
});

test.each([
  ["<p>yesterday", "2026-03-17"],
  ["<p>By Ann Lee, USA TODAY", null],
  ["<p>Posted Today", "2026-03-18"],
  ["<p>yesterday 14:30 JST", "2026-03-18T05:30:00Z"],
  ['<html lang="zh-CN"><p>昨天 14:30', "2026-03-18T14:30:00"],
  ['<html lang="zh-CN"><p>3小时前', "2026-03-18T17:00:00Z"],
  ['<time datetime="2026-03-01T10:00:00+11:00"></time><p>Thursday', "2026-03-19"],
  ['<html lang="zh"><time datetime="2026-03-01T10:00:00-08:00"></time><p>今天', "2026-03-18"],
])("days are counted in the zone that %s shows", async (markup, expected) => {
  const page = { fetchedAt: "2026-03-18T20:00:00Z" };
  expect(await value({ selector: "p", post_process: ["date"] }, markup, { page })).toBe(expected);
});
