// Writes messages.ts from the .proto files: `npm run build; node proto/write-types.mjs`.
import { writeFileSync } from "node:fs";
import { loadContract } from "../dist/proto/contract.js";
import { typesOf } from "../dist/proto/typescript.js";

writeFileSync(new URL("messages.ts", import.meta.url), typesOf(loadContract()));
