/** Screenshots and downloaded files. A reference is `files/NAME` or `screenshots/NAME`, and belongs to one run. */
export interface Blobs {
  /** Whole or not at all. Putting a reference again replaces it. Throws a StoreError. */
  put(runId: number, reference: string, bytes: Uint8Array, contentType: string): Promise<void>;
  get(runId: number, reference: string): Promise<{ contentType: string; chunks: AsyncIterable<Uint8Array> } | null>;
  deleteRun(runId: number): Promise<void>;
  close(): Promise<void>;
}
