// The plan of faults: a pure function of the seed. A longer plan begins with the shorter one.
import { hash } from "node:crypto";

export const MASTERS = ["m1", "m2"];
export const WORKERS = ["w1", "w2", "w3"];
export const MEMBERS = ["etcd1", "etcd2", "etcd3"];
export const DATABASE = "mariadb";
/** Whichever master leads when the fault's time comes. */
export const LEADER = "leader";

const times = (count, ...values) => Array.from({ length: count }, () => values).flat();
const TARGETS = [...times(5, LEADER), ...MASTERS, ...times(3, ...WORKERS), ...MEMBERS, ...times(3, DATABASE)];
const KINDS = [...times(3, "kill", "freeze"), "reset", ...times(2, "black_hole", "lost_answer"), "slow"];
const LINKS = [["mariadb"], ["mariadb"], ["etcd"], ["mariadb", "etcd"]];
/** Below, around and beyond the cluster's limits: 3 s for a transaction, 5 s for a lease or a heartbeat. */
const SPANS_MS = [
  [200, 1500],
  [1500, 5500],
  [5500, 8000],
];
const GAP_MS = [0, 3600];

/** A fault has `atMs`, `forMs`, `kind` and `target`. One that cuts a node off has the `links` that it cuts. */
export function planFaults(seed, count) {
  let draws = 0;
  const random = () => hash("sha256", `${seed}/${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const between = ([least, most]) => Math.round(least + random() * (most - least));
  let atMs = 0;
  return Array.from({ length: count }, () => {
    atMs += between(GAP_MS);
    const fault = { atMs, forMs: between(pick(SPANS_MS)), kind: pick(KINDS), target: pick(TARGETS) };
    const isServer = fault.target === DATABASE || MEMBERS.includes(fault.target);
    return isServer || fault.kind === "kill" || fault.kind === "freeze" ? fault : { ...fault, links: pick(LINKS) };
  });
}

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

export function describeFault({ atMs, forMs, kind, target, links }) {
  return `${seconds(atMs).padStart(8)}  ${kind} ${target}${links ? ` to ${links.join(" and ")}` : ""} for ${seconds(forMs)}`;
}
