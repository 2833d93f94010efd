export const DEFAULT_DATA = ".spinneret";

/** The words by which a suggested command names the same data folder. */
export function dataFlag({ data }: { data: string }): string[] {
  return data === DEFAULT_DATA ? [] : ["--data", data];
}
