import { type Options, stringify } from "csv-stringify/sync";
import type { Json, JsonObject } from "../../spider/json.ts";

/** Without it, Excel reads the file in the machine's legacy encoding. */
const BOM = "\uFEFF";
const DIALECT: Options = { record_delimiter: "\r\n", quoted_match: /[\r\n;\t]/ };
/** Many readers refuse a file with no header, so a run with no items has the columns that every item has. */
const EMPTY_RUN_COLUMNS = ["_url", "_rule", "_fetched_at"];

/** Two passes: the first finds the columns, since any item may bring a new one. */
export async function* encodeCsv(items: () => AsyncIterable<string[]>): AsyncIterable<string> {
  const columns = await columnsOf(items());
  yield BOM + stringify([columns.map(cellOf)], DIALECT);
  for await (const batch of items()) {
    const rows = batch.map((text) => {
      const item = JSON.parse(text) as JsonObject;
      return columns.map((column) => (Object.hasOwn(item, column) ? cellOf(item[column] ?? null) : ""));
    });
    if (rows.length) yield stringify(rows, DIALECT);
  }
}

/** In the order of first appearance, the user's before ours. */
async function columnsOf(batches: AsyncIterable<string[]>): Promise<string[]> {
  const names = new Set<string>();
  for await (const batch of batches) {
    for (const text of batch) for (const name of Object.keys(JSON.parse(text) as JsonObject)) names.add(name);
  }
  if (!names.size) return EMPTY_RUN_COLUMNS;
  return [...names].sort((a, b) => Number(a.startsWith("_")) - Number(b.startsWith("_")));
}

function cellOf(value: Json): string {
  if (value === null) return "";
  if (typeof value !== "string") return JSON.stringify(value);
  return looksLikeFormula(value) ? `'${value}` : value;
}

/** The text comes from strangers' pages, and a spreadsheet would run it. East Asian editions take the wide signs too. */
function looksLikeFormula(text: string): boolean {
  return /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(text) && !/^-\d+(?:\.\d+)?$/.test(text);
}
