import { useState } from "react";
import type { Host } from "../../../../proto/messages.ts";
import { rateOf, type Sample, withSample } from "./forecast.ts";

/** Answers a second, by host. It remembers only the hosts that are listed and have work. */
export function useRates(hosts: Host[], atMs: number): (host: string) => number | null {
  const [seen, setSeen] = useState({ atMs, samples: new Map<string, Sample[]>() });
  if (atMs !== seen.atMs) {
    const grown = ({ host, answered }: Host): [string, Sample[]] => [
      host,
      withSample(seen.samples.get(host) ?? [], { atMs, settled: answered, open: 0 }),
    ];
    setSeen({ atMs, samples: new Map(hosts.filter(({ pace }) => atMs > 0 && pace).map(grown)) });
  }
  return (host) => rateOf(seen.samples.get(host) ?? []);
}
