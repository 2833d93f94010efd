const OWN = "table_schema = DATABASE() AND table_name NOT IN (SELECT name FROM views)";

/** The tables, columns and indexes of a database, one to a line. Views follow the tasks, and are left out. */
export async function schemaOf(db, isMysql: boolean): Promise<string[]> {
  const queries = isMysql
    ? [
        `SELECT table_name, column_name, ordinal_position, column_type, is_nullable, column_default, collation_name, extra
         FROM information_schema.columns WHERE ${OWN}`,
        `SELECT table_name, index_name, seq_in_index, column_name, non_unique FROM information_schema.statistics WHERE ${OWN}`,
      ]
    : ["SELECT sql FROM sqlite_master WHERE type <> 'view' AND sql IS NOT NULL"];
  const rows = (await Promise.all(queries.map((query) => db.all(query)))).flat();
  return rows.map((row) => Object.values(row).join(" ").replace(/\s+/g, " ")).sort();
}

export async function emptyTables(db): Promise<string[]> {
  const empty = [];
  for (const { name } of await db.all(db.dialect.views.namesInUse)) {
    const rows = await db.all(`SELECT 1 FROM ${name} LIMIT 1`).catch(() => null);
    // An index has a name too, and cannot be read.
    if (rows?.length === 0) empty.push(name);
  }
  const views = (await db.all("SELECT name FROM views")).map(({ name }) => name);
  return empty.filter((name) => !views.includes(name));
}
