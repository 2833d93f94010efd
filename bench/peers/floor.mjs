// The least that any crawler in Node must do: fetch a known list of pages, and read nothing.
import { readFileSync } from "node:fs";
import { Pool } from "undici";

const { origin, list, connections } = JSON.parse(process.argv[2]);
const pool = new Pool(origin, { connections });
const pages = JSON.parse(readFileSync(list, "utf8")).values();

async function fetchPages() {
  for (const { path, sizeBytes } of pages) {
    const { body } = await pool.request({ method: "GET", path });
    let gotBytes = 0;
    for await (const chunk of body) gotBytes += chunk.length;
    if (gotBytes !== sizeBytes) throw new Error(`${path} has ${sizeBytes} bytes, not ${gotBytes}`);
  }
}

await Promise.all(Array.from({ length: connections }, fetchPages));
await pool.close();
