export const MAX_SOURCE_BYTES = 256 * 1024;
/** CPU time for one call, with all that the host does for it. */
export const SCRIPT_TIME_MS = 1000;
export const SCRIPT_MEMORY_MB = 64;
export const SCRIPT_STACK_BYTES = 256 * 1024;
/** What one call may return, emit and follow, in characters of JSON. */
export const MAX_OUTPUT_CHARS = 10_000_000;
/** The longest text that the host hands to a script. */
export const MAX_INPUT_CHARS = 25_000_000;

export type ScriptFailure = "script_error" | "script_timeout" | "script_memory" | "script_stack" | "script_output";
