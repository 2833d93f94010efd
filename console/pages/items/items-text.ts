import { defineText } from "../../text/language.ts";

export const useItemsText = defineText({
  items: ["Items", "数据"],
  page: ["Page", "页面"],
  rule: ["Rule", "规则"],
  screenshot: ["Screenshot", "截图"],
  count: [
    (count: number, written: string) => `${written} ${count === 1 ? "item" : "items"}`,
    (_: number, written: string) => `共 ${written} 条`,
  ],
  found: [
    (found: string, all: string) => `${found} found among ${all}`,
    (found: string, all: string) => `在 ${all} 条中找到 ${found} 条`,
  ],
  foundSoFar: [
    (found: string, looked: string, all: string) => `${found} found so far, in ${looked} of ${all}`,
    (found: string, looked: string, all: string) => `已查找 ${looked} / ${all} 条，找到 ${found} 条`,
  ],
  newer: [(count: string) => `Refresh (${count} new)`, (count: string) => `刷新（新增 ${count} 条）`],
  someHidden: [
    (count: number) => `The first ${count} fields are shown. Open an item to see them all.`,
    (count: number) => `仅显示前 ${count} 个字段，打开一条数据可查看全部。`,
  ],
  none: ["No items yet", "还没有数据"],
  coming: ["They appear here as the run stores them.", "运行保存的数据会陆续显示在这里。"],
  noneStored: ["This run stored no items", "本次运行没有保存任何数据"],
  noneStoredHint: [
    "Only a rule with fields stores items. The ledger shows which rule each page went to, and what became of it.",
    "只有带字段的规则才会保存数据。请求记录中可以看到每个页面使用的规则及其结果。",
  ],
  ledger: ["Open the ledger", "查看请求记录"],
  noMatch: ["No item matches", "没有匹配的数据"],
  noMatchHint: [
    "The search looks for the exact text in values and page addresses, in any letter case.",
    "搜索会在字段值和页面网址中查找完整的文本，不区分大小写。",
  ],
  pastEnd: ["The run has fewer items than that.", "本次运行的数据没有这么多。"],
  showAll: ["Show all items", "显示全部数据"],
});
