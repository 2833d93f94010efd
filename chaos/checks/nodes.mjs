// What the nodes owe besides the five promises.

/** By the database's own notes: a leader's write is made by the master that raised the epoch then in force. */
export function* oneLeaderInDatabase({ witness }) {
  const raised = new Map();
  for (const { who, what, epoch } of witness) {
    if (what === "raise") {
      if (epoch !== raised.size + 1) yield `${who} raised the epoch to ${epoch} after ${raised.size}`;
      raised.set(epoch, who);
    } else if (raised.get(epoch) !== who)
      yield `${who} wrote a ${what} in epoch ${epoch}, which is ${raised.get(epoch)}'s`;
  }
  if (witness.every(({ what }) => what === "raise")) yield "the database noted no write of a leader";
}

/** By the masters' logs: none assigns work once a later epoch has begun. */
export function* oneLeaderInEtcd({ masterLogs }) {
  const epochs = new Map();
  for (const { message, master, epoch, timestamp } of masterLogs.toSorted((a, b) =>
    a.timestamp.localeCompare(b.timestamp),
  )) {
    if (message === "Leading") epochs.set(master, epoch);
    const latest = Math.max(...epochs.values());
    if (message === "Assigned" && epochs.get(master) !== latest)
      yield `${master} assigned work at ${timestamp} under epoch ${epochs.get(master)}, after ${latest} had begun`;
  }
}

export function* noneExits({ ownEnds }) {
  for (const [id, ends] of Object.entries(ownEnds)) for (const end of ends) yield `${id} ended by itself (${end})`;
}

export function* onlyUnavailable({ apiErrors }) {
  yield* new Set(apiErrors);
}
