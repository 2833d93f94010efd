// The shop's goods: generated, and the same at every start.

const FINISHES = ["Oak", "Copper", "Slate", "Linen", "Walnut", "Enamel"];
const KINDS = [
  { kind: "Desk Lamp", room: "study", icon: "💡", from: 39 },
  { kind: "Wall Clock", room: "kitchen", icon: "🕰️", from: 28 },
  { kind: "Armchair", room: "lounge", icon: "🪑", from: 940 },
  { kind: "Planter", room: "garden", icon: "🪴", from: 14 },
  { kind: "Mirror", room: "hall", icon: "🪞", from: 85 },
  { kind: "Café Tray", room: "kitchen", icon: "☕", from: 19 },
  { kind: "Bookend", room: "study", icon: "📚", from: 11 },
  { kind: "Lantern", room: "garden", icon: "🏮", from: 32 },
];

export const PRODUCTS = FINISHES.flatMap((finish, row) =>
  KINDS.map(({ kind, room, icon, from }, column) => {
    const number = row * KINDS.length + column + 1;
    return {
      path: `/products/${number}`,
      sku: `LW-${1000 + number}`,
      name: `${finish} ${kind}`,
      description: `A ${kind.toLowerCase()} for the ${room}, finished in ${finish.toLowerCase()} and made to last.`,
      icon,
      hue: (number * 47) % 360,
      price: Math.round(from * (1 + ((number * 7) % 10) / 20)) + 0.95,
      stock: (number * 5) % 13,
      tags: [room, finish.toLowerCase(), ...(number % 5 ? [] : ["new"])],
    };
  }),
);
