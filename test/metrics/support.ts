/** The samples of a scrape, or of one metric in it. */
export function samplesOf(text: string, only?: string) {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)]
    .filter(([, name]) => name === (only ?? name))
    .map(([, name, labels = "", value]) => {
      const pairs = [...labels.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, key, text]) => [key, JSON.parse(text)]);
      return { name, labels: Object.fromEntries(pairs), value: Number(value) };
    });
}

/** A metric's sums by the values of some labels, joined with spaces. */
export function sumsBy(text: string, name: string, ...by: string[]) {
  const sums = {};
  for (const { labels, value } of samplesOf(text, name)) {
    const key = by.map((label) => labels[label]).join(" ");
    sums[key] = (sums[key] ?? 0) + value;
  }
  return sums;
}
