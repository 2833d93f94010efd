import { Badge, Group, Text, Tooltip } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Cluster, Master, Worker } from "../../../proto/messages.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { Section } from "../../parts/section.tsx";
import { useMay } from "../../session/identity.ts";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";
import { Faint, Meter } from "../tasks/cells.tsx";
import { DrainButton, DrainDialog, StoppedDrained } from "./halts.tsx";
import { Note, TABLE_HEIGHT } from "./runs.tsx";

const useText = defineText({
  cluster: ["Cluster", "集群"],
  node: ["Node", "节点"],
  address: ["Address", "地址"],
  role: ["Role", "角色"],
  leader: ["Leader", "领导者"],
  master: ["Master", "主节点"],
  worker: ["Worker", "工作节点"],
  draining: ["Draining", "排空中"],
  drained: ["Drained", "已排空"],
  payload: ["Payload", "负载"],
  memory: ["Memory", "内存"],
  browsers: ["Browsers", "浏览器"],
  tabs: [(count: number) => (count === 1 ? "1 tab" : `${count} tabs`), (count: number) => `${count} 标签页`],
  requests: ["In flight", "在途请求"],
  tasks: ["Tasks", "任务"],
  labels: ["Labels", "标签"],
  started: ["Started", "启动时间"],
  noLeader: ["No leader just now", "暂无领导者"],
  noWorker: ["No worker, so runs wait", "没有工作节点，运行将等待"],
  allDrained: ["Every worker is drained, so runs wait", "所有工作节点均已排空，运行将等待"],
  high: [(ids: string) => `Memory is high on ${ids}`, (ids: string) => `${ids} 内存过高`],
  away: [
    "etcd cannot be reached, so the nodes are not known. Workers go on with what they have.",
    "无法连接 etcd，节点信息未知。工作节点会继续执行已分配的任务。",
  ],
});

type Node = Master | Worker;
const isWorker = (node: Node): node is Worker => "payload" in node;

export function Nodes({ cluster, wide }: { cluster: Cluster | null; wide?: boolean }): ReactNode {
  const [text, format, may] = [useText(), useFormat(), useMay()];
  const [toDrain, setToDrain] = useState<string | null>(null);
  const { leader = "", masters = [], workers = [] } = cluster ?? {};
  const ofWorker = (cell: (worker: Worker) => ReactNode) => (node: Node) =>
    (isWorker(node) && cell(node)) || <Faint>–</Faint>;
  const role = (node: Node): ReactNode =>
    !isWorker(node) && node.id === leader ? (
      <Badge>{text.leader}</Badge>
    ) : isWorker(node) && node.state !== "active" ? (
      <Badge color="yellow" px={4}>
        {node.state === "drained" ? text.drained : text.draining}
      </Badge>
    ) : (
      <Faint>{isWorker(node) ? text.worker : text.master}</Faint>
    );
  const browsers = ({ load }: Worker): ReactNode =>
    load && (
      <span>
        {load.browsers} {load.browsers > 0 && <Faint>{`(${text.tabs(load.tabs)})`}</Faint>}
      </span>
    );
  const name = (node: Node): ReactNode => (
    <Group gap={4} wrap="nowrap" justify="space-between" w="100%">
      <Name node={node} />
      {isWorker(node) && may("cluster_admin") && <DrainButton worker={node} onDrain={() => setToDrain(node.id)} />}
    </Group>
  );
  const columns: Column<Node>[] = [
    { title: text.node, cell: name },
    ...(wide ? [{ title: text.address, cell: (node: Node) => <Faint>{node.http_address}</Faint> }] : []),
    { title: text.role, width: 82, cell: role },
    { title: text.payload, width: 74, right: true, cell: ofWorker(({ payload }) => format.amount(payload)) },
    { title: "CPU", width: 100, cell: ({ load }) => load && <Meter part={load.cpu} label="CPU" /> },
    { title: text.memory, width: 80, right: true, cell: ({ load }) => load && format.bytes(load.memory_bytes) },
    { title: text.browsers, width: 108, right: true, cell: ofWorker(browsers) },
    {
      title: text.requests,
      width: 78,
      right: true,
      cell: ofWorker(({ load }) => load && format.count(load.requests_in_flight)),
    },
  ];
  const throttled = workers.filter(({ load }) => load?.throttled).map(({ id }) => id);
  const troubles = [
    !leader && text.noLeader,
    !workers.length && text.noWorker,
    workers.length > 0 && workers.every(({ state }) => state !== "active") && text.allDrained,
    throttled.length > 0 && text.high(throttled.join(", ")),
  ];
  const warning = cluster && troubles.some(Boolean) && (
    <Badge color="yellow" maw="75%" h="auto" styles={{ label: { whiteSpace: "normal" } }}>
      {troubles.filter(Boolean).join(" · ")}
    </Badge>
  );
  return (
    <Section title={text.cluster} actions={warning}>
      <DataTable
        label={text.cluster}
        columns={columns}
        list={{ rows: [...masters, ...workers] }}
        empty={<Note>{cluster ? text.noWorker : text.away}</Note>}
        maxHeight={TABLE_HEIGHT}
      />
      <StoppedDrained ids={cluster?.drained_absent ?? []} />
      {toDrain !== null && <DrainDialog id={toDrain} onClose={() => setToDrain(null)} />}
    </Section>
  );
}

function Name({ node }: { node: Node }): ReactNode {
  const [text, format] = [useText(), useFormat()];
  const facts = [
    ["HTTP", node.http_address],
    ["gRPC", node.grpc_address],
    [text.started, format.time(node.started_at)],
  ];
  if (isWorker(node)) {
    const labels = Object.entries(node.labels).map((pair) => pair.join("="));
    facts.push([text.labels, labels.join(", ")], [text.tasks, node.tasks.join(", ") || "–"]);
  }
  const details = facts.map(([name, value]) => (
    <Group key={name} gap="xs" wrap="nowrap" align="start" fz="xs">
      <Text inherit w={56} flex="none" opacity={0.75}>
        {name}
      </Text>
      <Text inherit lineClamp={4} style={{ overflowWrap: "anywhere" }}>
        {value}
      </Text>
    </Group>
  ));
  return (
    <Tooltip label={details} multiline maw={360} position="top-start">
      <Text span inherit truncate fw={550} tabIndex={0}>
        {node.id}
      </Text>
    </Tooltip>
  );
}
