/** What a run's items can be written as, by the command line and by the API. */
export const EXPORT_FORMATS = ["jsonl", "json", "csv", "xlsx", "parquet"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** What a task's `output.format` may name. `markdown` is a folder, which only a client can write. */
export const OUTPUT_FORMATS = [...EXPORT_FORMATS, "markdown", "warc"] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];
