/** What one run keeps outside the database. A reference is `files/NAME`, `screenshots/NAME` or `archive/NAME`. */
export interface Blobs {
  /** Whole or not at all. Putting a reference again replaces it. Throws a StoreError. */
  put(runId: number, reference: string, bytes: Uint8Array, contentType: string): Promise<void>;
  get(runId: number, reference: string): Promise<{ contentType: string; chunks: AsyncIterable<Uint8Array> } | null>;
  /** A part of a blob, of at least one byte. It is shorter than asked where the blob ends first. */
  read(runId: number, reference: string, offset: number, sizeBytes: number): Promise<Uint8Array | null>;
  deleteRun(runId: number): Promise<void>;
  close(): Promise<void>;
}
