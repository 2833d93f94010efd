// Writes task.schema.json from the built schema: `npm run build && node scripts/write-schema.mjs`.
import { writeFileSync } from "node:fs";
import { publishedSchema } from "../dist/spider/task/schema/published.js";

writeFileSync(new URL("../task.schema.json", import.meta.url), `${JSON.stringify(publishedSchema(), null, 2)}\n`);
