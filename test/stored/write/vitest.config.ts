// `npm run fixtures` borrows the tests' servers and their cleaning up.
import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/stored/write/fixtures.ts"], testTimeout: 240_000 } });
