import type { GetProposalResponse, ProposalSummary } from "../../../proto/messages.ts";
import { allPages, withClient } from "../../client/client.ts";
import type { ClientFlags } from "../../client/rpc.ts";
import { savedLines } from "../../print/saved-lines.ts";
import { printJson, printLines, table } from "../../print/terminal.ts";

type DecisionFlags = ClientFlags & { id?: number };

const SHOWN_SAMPLES = 3;

export function list(flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const proposals = await allPages(
      (cursor) => client.call("listProposals", { cursor }),
      (page) => page.proposals,
    );
    if (flags.json) return printJson({ proposals });
    const rows = proposals.map((one) => [
      one.name,
      one.proposal_id,
      one.state,
      one.strength,
      one.version,
      one.updated_at,
    ]);
    return printLines(table([["NAME", "ID", "STATE", "EVIDENCE", "MENDS VERSION", "FOUND"], ...rows]));
  });
}

export function show(name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const found = await client.call("getProposal", { name });
    return flags.json ? printJson(found) : printLines(proposalLines(name, found));
  });
}

export function apply(name: string, flags: DecisionFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const answer = await client.call("applyProposal", { name, proposal_id: flags.id });
    return flags.json ? printJson(answer) : printLines(savedLines(answer));
  });
}

export function dismiss(name: string, flags: DecisionFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const answer = await client.call("dismissProposal", { name, proposal_id: flags.id });
    return flags.json ? printJson(answer) : printLines([headlineOf(answer)]);
  });
}

function headlineOf({ name, proposal_id: id, state, strength, version, applied_version }: ProposalSummary): string {
  if (state === "none") return `${name}: nothing is proposed after run ${id}`;
  const where = state === "applied" ? `was saved as version ${applied_version}` : `is ${state}`;
  return `${name}: proposal ${id} for version ${version} ${where}; its evidence is ${strength}`;
}

function proposalLines(name: string, found: Omit<GetProposalResponse, "changes" | "samples"> & Sides): string[] {
  const { pending, proposal, summary, changes, lost, notes, samples } = found;
  const waiting = pending ? [`${name}: the leader is looking for mended rules`] : [];
  if (!proposal) return pending ? waiting : [`${name}: no proposal`];
  const sides = ({ before, after }: Compared): string[] => [
    `    - ${JSON.stringify(before ?? null)}`,
    `    + ${JSON.stringify(after ?? null)}`,
  ];
  return [
    ...waiting,
    headlineOf(proposal),
    `  ${summary}`,
    ...changes.flatMap((change) => [`  ${change.path} (${change.evidence})`, ...sides(change)]),
    ...lost.map(({ path, evidence }) => `  not repaired: ${path}: ${evidence}`),
    ...notes.map((note) => `  note: ${note}`),
    ...samples.slice(0, SHOWN_SAMPLES).flatMap((sample) => [`  item of ${sample.url}`, ...sides(sample)]),
  ];
}

/** A client gets each Json message as the value that it holds. */
type Compared = Record<"before" | "after", unknown>;
interface Sides {
  changes: (Compared & { path: string; evidence: string })[];
  samples: (Compared & { url: string })[];
}
