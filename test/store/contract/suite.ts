import { access } from "./access.ts";
import { archives } from "./archives.ts";
import { changes } from "./changes.ts";
import { severalAccounts } from "./accounts.ts";
import { claimable } from "./claimable.ts";
import { deliveries } from "./delivering.ts";
import { duties } from "./duties.ts";
import { groups } from "./groups.ts";
import { halts } from "./halts.ts";
import { hosts } from "./hosts.ts";
import { leaving } from "./leaving.ts";
import { migrating } from "./migrating.ts";
import { neighbours } from "./neighbours.ts";
import { outages } from "./outages.ts";
import { packing } from "./packing.ts";
import { politeness } from "./politeness.ts";
import { previewing } from "./previewing.ts";
import { proposals } from "./proposals.ts";
import { quotas } from "./quotas.ts";
import { records } from "./records.ts";
import { rests } from "./rests.ts";
import { retention } from "./retention.ts";
import { saved } from "./saved.ts";
import { searching } from "./searching.ts";
import { settling } from "./settling.ts";
import { stalls } from "./stalls.ts";
import { standing } from "./standing.ts";
import { surveys } from "./surveys.ts";
import { openWorld } from "./world.ts";

/** What every store must do. `openDatabase` gives an empty database. */
export function storeContract(openDatabase) {
  for (const part of [
    settling,
    stalls,
    searching,
    politeness,
    outages,
    records,
    migrating,
    saved,
    access,
    leaving,
    archives,
    quotas,
    neighbours,
    previewing,
    hosts,
    standing,
    surveys,
    duties,
    proposals,
    retention,
    packing,
    deliveries,
    changes,
    groups,
    halts,
    rests,
    claimable,
    severalAccounts,
  ])
    part(() => openWorld(openDatabase));
}
