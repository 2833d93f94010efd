// The built console: one page and its assets. They are open to all, and hold nothing of any tenant.
import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { ApiError } from "./errors.ts";

/** Found through the package, so that it is the same from the sources and from dist/. */
const FOLDER = join(dirname(createRequire(import.meta.url).resolve("spinneret/package.json")), "dist/console");
const TYPES: Record<string, string> = {
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
  svg: "image/svg+xml",
};

/** The component and editor libraries write style elements, which the nonce lets through. No script has one. */
function policyWith(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' blob: data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

function read(name: string): Promise<Buffer> {
  return readFile(join(FOLDER, name)).catch(() => {
    throw new ApiError("NOT_FOUND", `the console has no file ${name}`);
  });
}

export function serveConsole(app: FastifyInstance, keyCommandFor: (request: FastifyRequest) => string): void {
  app.get("/", async (request, reply) => {
    const nonce = randomBytes(16).toString("base64");
    const page = (await read("index.html"))
      .toString()
      .replace("STYLE_NONCE", nonce)
      .replace("KEY_COMMAND", encodeURIComponent(keyCommandFor(request)));
    reply.headers({ "content-security-policy": policyWith(nonce), "referrer-policy": "no-referrer" });
    return reply.type("text/html; charset=utf-8").send(page);
  });
  app.get<{ Params: { file: string } }>("/assets/:file", async ({ params: { file } }, reply) => {
    const type = TYPES[/^[\w-][\w.-]*\.(js|css|svg)$/.exec(file)?.[1] ?? ""];
    if (!type) return reply.callNotFound();
    const content = await read(`assets/${file}`);
    // An asset's name holds a hash of its content.
    return reply.type(type).header("cache-control", "public, max-age=31536000, immutable").send(content);
  });
}
