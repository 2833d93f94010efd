// Figures and tables as Markdown.

export const figure = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const percent = (share) => `${figure(100 * share, 1)}%`;
export const megabytes = (sizeBytes) => figure(sizeBytes / 2 ** 20);
export const verdict = (met) => (met ? "met" : "**missed**");

export const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** Each bar is `[what, figure, bar, met]`. */
export const bars = (rows) =>
  table(
    ["what", "figure", "bar", "result"],
    rows.map(([what, value, bar, met]) => [what, value, bar, verdict(met)]),
  );

export const COST_HEAD = ["pages/s", "seconds", "CPU seconds", "peak MB"];
export const costCells = ({ rate, seconds, cpuSeconds, peakBytes }) => [
  figure(rate),
  figure(seconds, 2),
  figure(cpuSeconds, 1),
  megabytes(peakBytes),
];
export const describeCost = (cost) =>
  costCells(cost)
    .map((cell, index) => `${cell} ${COST_HEAD[index]}`)
    .join(", ");

export const describeRounds = (rounds) => (rounds === 1 ? "One round." : `Medians of ${rounds} rounds.`);
