// Test files share a process, so each leaves it as it found it.
import { afterAll, vi } from "vitest";

afterAll(() => {
  vi.restoreAllMocks().unstubAllEnvs().useRealTimers();
});
