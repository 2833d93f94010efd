import winston from "winston";
import type { Log } from "../engine/log.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogOptions {
  level: LogLevel;
  /** One JSON object a line, with a time. */
  json: boolean;
  write: (line: string) => void;
}

const forPeople = winston.format.printf(({ level, message, ...fields }) => {
  const pairs = Object.entries(fields).map(([name, value]) => {
    return ` ${name}=${typeof value === "string" && /^\S+$/.test(value) ? value : JSON.stringify(value)}`;
  });
  return `${level === "info" ? "" : `${level}: `}${String(message)}${pairs.join("")}`;
});

export function createLog({ level, json, write }: LogOptions): Log {
  const format = json ? winston.format.combine(winston.format.timestamp(), winston.format.json()) : forPeople;
  const transport = new winston.transports.Console({
    log(entry: Record<symbol, string>, done: () => void) {
      write(entry[Symbol.for("message")] ?? "");
      done();
    },
  });
  return winston.createLogger({ level, format, transports: [transport] });
}
