// What a site or a script may put in an item, and a careless sink would take for code, cut short or mix up.
const SYNTAX = [
  `it's "quoted"`,
  "back`tick",
  "back\\slash\\",
  "?",
  "??",
  "$1",
  ":name",
  "%s",
  "x'); DROP TABLE page; --",
  "emoji 🕷️",
  "größe",
];

export const ODD_ITEMS = {
  "syntax in values": Object.fromEntries([...SYNTAX, "$title", "", " a\r\nb\t "].map((text, n) => [`v${n}`, text])),
  "syntax in names": Object.fromEntries(SYNTAX.map((name, n) => [name, `value ${n}`])),
  "dots in names": { "a.b": "one", "a.c.d": "two" },
  "operators as names": { $set: { title: "taken" }, $where: "true", inner: { $inc: { n: 1 } } },
  "names of Object's members": JSON.parse('{"__proto__": {"polluted": "yes"}, "constructor": "c", "toString": "t"}'),
  "NUL in a value": { nul: "before\0after", nuls: ["\0"] },
  "NUL in a name": { "nul\0name": "kept" },
  "half of a surrogate pair": { half: "cut \ud83d" },
  "long names": { [`${"n".repeat(199)}a`]: "a", [`${"n".repeat(199)}b`]: "b", ["語".repeat(200)]: "c" },
  "names that differ in case": { name: "lower", Name: "title", NAME: "upper", "name ": "space", náme: "accent" },
  numbers: { zero: 0, big: Number.MAX_SAFE_INTEGER, tenth: 0.1, tiny: -1.5e-30, digits: "007", yes: true, no: false },
  "a large value": { large: "0123456789é".repeat(30_000) },
  "nested values": { tree: { list: [{ a: 1 }, { a: 2, b: null }], deep: { er: { still: ["x", "y"] } } }, none: [] },
};

export type OddItem = keyof typeof ODD_ITEMS;
