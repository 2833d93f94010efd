/** Messages are constant; whatever varies goes into the fields. */
export interface Log {
  debug(message: string, fields?: object): void;
  info(message: string, fields?: object): void;
  warn(message: string, fields?: object): void;
  error(message: string, fields?: object): void;
}

export const SILENT: Log = { debug() {}, info() {}, warn() {}, error() {} };

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The fields that name a run. */
export function aboutRun({ tenant, task, id }: { tenant: string; task: string; id: number }): object {
  return { tenant, task, run: id };
}

/** The same log, with these fields on every line. */
export function withFields(log: Log, common: object): Log {
  const at = (level: keyof Log) => (message: string, fields?: object) => log[level](message, { ...common, ...fields });
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** Such as "1 item" or "1,200 items". */
export function counted(count: number, noun: string): string {
  // The first call of `toLocaleString` would take Node some 20 ms.
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
}
