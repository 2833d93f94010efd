import type { SeedLists } from "../engine/store.ts";
import type { Sql, Table } from "./sql/database.ts";

const SEED_LISTS: Table<{ tenant: string; list: string; part: number; urls: string }> = {
  name: "seed_lists",
  key: ["tenant", "list", "part"],
  fixed: [],
  mutable: ["urls"],
};

export function sqlSeedLists(sql: Sql): SeedLists {
  return {
    put: (tenant, list, part, urls) => sql.upsert(SEED_LISTS, [{ tenant, list, part, urls: JSON.stringify(urls) }]),

    async get(tenant, list, part) {
      const text = "SELECT urls FROM seed_lists WHERE tenant = ? AND list = ? AND part = ?";
      const [row] = await sql.all<{ urls: string }>(text, [tenant, list, part]);
      return row ? (JSON.parse(row.urls) as string[]) : null;
    },
  };
}
