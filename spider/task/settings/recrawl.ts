// What a run takes from the one before, and how it is judged.
import { z } from "zod";
import { checks } from "../checks.ts";
import { setting } from "../schema/setting.ts";

export const RECRAWL_SETTINGS = {
  reload: setting(z.boolean(), {
    en: "False skips the pages whose items an earlier run stored.",
    zh: "为 false 时，跳过以往运行已保存数据的页面。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "recrawl.reload", default: true },
  }),
  mend: setting(z.enum(["propose", "auto", "off"]), {
    en: 'What a server does when a run fails its checks: "propose" mended rules (the default), apply them if the evidence is strong ("auto"), or nothing ("off").',
    zh: '运行未通过检查时服务器的做法："propose" 提出修复后的规则（默认），"auto" 在证据充分时自动应用，"off" 不做处理。',
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  conditional_requests: setting(z.boolean(), {
    en: "False fetches every page in full, whatever an earlier run has.",
    zh: "为 false 时，无论以往运行有什么，都完整抓取每个页面。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: { field: "recrawl.conditional", default: null },
  }),
  checks: setting(checks, {
    en: "What a run must meet to succeed. False turns the checks off.",
    zh: "运行成功须满足的条件。设为 false 则关闭检查。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
};
