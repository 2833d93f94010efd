import { defineText } from "./language.ts";

/** The words that many pages use. */
export const useCommonText = defineText({
  name: ["Name", "名称"],
  version: ["Version", "版本"],
  created: ["Created", "创建时间"],
  updated: ["Updated", "更新时间"],
  actions: ["Actions", "操作"],
  save: ["Save", "保存"],
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  delete: ["Delete", "删除"],
  edit: ["Edit", "编辑"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  loading: ["Loading", "加载中"],
});
