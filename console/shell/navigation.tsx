import { NavLink, Text } from "@mantine/core";
import {
  type Icon,
  IconCode,
  IconGauge,
  IconHistory,
  IconKey,
  IconLayoutDashboard,
  IconListDetails,
  IconLock,
  IconTemplate,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { type Role, useMay } from "../session/identity.ts";
import { defineText } from "../text/language.ts";

export const usePlaceText = defineText({
  crawl: ["Crawl", "抓取"],
  overview: ["Overview", "概览"],
  tasks: ["Tasks", "任务"],
  saved: ["Saved", "资源"],
  scripts: ["Scripts", "脚本"],
  templates: ["Templates", "模板"],
  secrets: ["Secrets", "机密"],
  manage: ["Manage", "管理"],
  keys: ["Keys", "密钥"],
  quotas: ["Quotas", "配额"],
  audit: ["Audit log", "审计日志"],
});

type Word = keyof ReturnType<typeof usePlaceText>;

const GROUPS: [Word, [place: Word, icon: Icon, least?: Role][]][] = [
  [
    "crawl",
    [
      ["overview", IconLayoutDashboard],
      ["tasks", IconListDetails],
    ],
  ],
  [
    "saved",
    [
      ["scripts", IconCode],
      ["templates", IconTemplate],
      ["secrets", IconLock],
    ],
  ],
  [
    "manage",
    [
      ["keys", IconKey, "admin"],
      ["quotas", IconGauge],
      ["audit", IconHistory, "admin"],
    ],
  ],
];

const UNDER_TASKS = ["task", "new", "write", "build"];

export function Navigation({ onGo }: { onGo: () => void }): ReactNode {
  const text = usePlaceText();
  const may = useMay();
  const first = useLocation().pathname.split("/")[1] || "overview";
  const here = UNDER_TASKS.includes(first) ? "tasks" : first;
  return GROUPS.map(([group, places]) => (
    <div key={group} role="group" aria-label={text[group]}>
      <Text size="xs" c="dimmed" px={10} pt="sm" pb={4} aria-hidden>
        {text[group]}
      </Text>
      {places
        .filter(([, , least = "viewer"]) => may(least))
        .map(([place, Symbol]) => (
          <NavLink
            key={place}
            component={Link}
            to={place === "overview" ? "/" : `/${place}`}
            aria-current={place === here ? "page" : undefined}
            label={text[place]}
            leftSection={<Symbol size={16} stroke={1.75} />}
            onClick={onGo}
            px={10}
            py={5}
            bdrs={6}
          />
        ))}
    </div>
  ));
}
