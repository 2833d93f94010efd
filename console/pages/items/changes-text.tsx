import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import { defineText } from "../../text/language.ts";
import type { ChangeKind } from "./change-rows.ts";

export const useChangesText = defineText({
  changes: ["Changes", "变更"],
  change: ["Change", "变更"],
  all: ["All", "全部"],
  added: ["Added", "新增"],
  changed: ["Changed", "修改"],
  removed: ["Removed", "移除"],
  item: ["Item", "数据"],
  field: ["Field", "字段"],
  page: ["Page", "页面"],
  before: [(run: number) => `Before (run #${run})`, (run: number) => `之前（运行 #${run}）`],
  after: [(run: number) => `Now (run #${run})`, (run: number) => `现在（运行 #${run}）`],
  absent: ["no such field", "无此字段"],
  differs: ["differs", "有差异"],
  onlyDiffering: ["Only the fields that differ", "仅显示有差异的字段"],
  preparing: [
    (run: number) => `Comparing with run #${run}. The first look at a large run takes a while.`,
    (run: number) => `正在与运行 #${run} 比较。数据量大时，首次比较需要一些时间。`,
  ],
  soFar: [
    (run: number, found: string, part: string) => `${found} found so far; ${part} compared with run #${run}`,
    (run: number, found: string, part: string) => `已与运行 #${run} 比较 ${part}，找到 ${found} 项`,
  ],
  since: [
    (run: number, found: string) => `${found} found since run #${run}, the last successful one before this`,
    (run: number, found: string) => `与上一次成功的运行 #${run} 相比，共 ${found} 项`,
  ],
  refresh: ["Compare the newer items too", "比较新增的数据"],
  going: [
    "This run is not over. Removed items are known once it has succeeded.",
    "本次运行尚未结束。运行成功后才能确定哪些数据已移除。",
  ],
  unfinished: [
    "This run did not succeed, so it cannot tell which items were removed.",
    "本次运行未成功，因此无法确定哪些数据已移除。",
  ],
  first: ["Nothing to compare with yet", "还没有可比较的运行"],
  firstHint: [
    "A run is compared with the last successful run before it. Once one has succeeded, run the task again to see what was added, changed and removed.",
    "每次运行都会与之前最近一次成功的运行比较。成功运行一次后再次运行，即可看到新增、修改和移除的数据。",
  ],
  seeItems: ["See the items", "查看数据"],
  none: ["No changes", "没有变更"],
  noneYet: ["No changes so far", "目前没有变更"],
  noneHint: [(run: number) => `No item differs from run #${run}.`, (run: number) => `没有数据与运行 #${run} 不同。`],
  noneOfKind: ["No changes of this kind", "没有此类变更"],
  showAll: ["Show all changes", "显示全部变更"],
});

const COLORS = { added: "green", changed: "yellow", removed: "red" };

export function KindBadge({ kind }: { kind: ChangeKind }): ReactNode {
  return <Badge color={COLORS[kind]}>{useChangesText()[kind]}</Badge>;
}
