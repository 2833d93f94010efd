// No message here repeats any part of the text that could be the password.
import { InputError } from "./input-error.ts";

export interface PostgresOptions {
  /** The folder of a Unix socket, if it begins with a slash. */
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  tls: "off" | "verified" | "unverified";
  /** Paths. */
  files: { ca?: string; cert?: string; key?: string };
  /** Settings for the session, such as `-c search_path=crawl`. */
  options?: string;
}

const FORM = 'write it like "postgres://user:password@host:5432/database"';
const PARAMETERS = ["sslmode", "sslrootcert", "sslcert", "sslkey", "host", "options"];
const TLS_MODES = new Map<string, PostgresOptions["tls"]>([
  ["disable", "off"],
  ["require", "verified"],
  ["verify-ca", "verified"],
  ["verify-full", "verified"],
  ["no-verify", "unverified"],
]);

export function parsePostgresUrl(typed: string): PostgresOptions {
  const url = URL.canParse(typed) ? new URL(typed) : null;
  if (!url || !/^postgres(ql)?:$/.test(url.protocol) || url.hash)
    throw new InputError(`is not the address of a PostgreSQL database; ${FORM}`);
  if ([...url.searchParams.keys()].some((name) => !PARAMETERS.includes(name)))
    throw new InputError(`has an unknown parameter; the known ones are ${PARAMETERS.join(", ")}`);
  const [sslmode, ca, cert, key, place, options] = PARAMETERS.map((name) => url.searchParams.get(name) || undefined);
  const tls = TLS_MODES.get(sslmode ?? ((ca ?? cert ?? key) ? "verify-full" : "disable"));
  if (!tls) throw new InputError("write sslmode=verify-full, sslmode=no-verify or sslmode=disable");
  const host = place ?? decoded(url.hostname).replace(/^\[(.*)\]$/, "$1");
  const [user, password, database] = [decoded(url.username), decoded(url.password), decoded(url.pathname.slice(1))];
  for (const [part, value] of Object.entries({ host, user, database }))
    if (!value) throw new InputError(`names no ${part}; ${FORM}`);
  if ([user, password, database, options].join("").includes("\0")) throw new InputError("may not hold %00");
  return { host, port: Number(url.port || 5432), user, password, database, tls, files: { ca, cert, key }, options };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new InputError("in a postgres:// URL, write % as %25");
  }
}
