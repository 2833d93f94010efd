import { request as httpRequest } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** `route` is as "GET /api/tasks". */
export async function callHttp(url: string, route: string, body?: unknown, headers = {}) {
  const [method, path] = route.split(" ");
  const sent = typeof body === "object" ? JSON.stringify(body) : (body ?? "");
  const all = { "content-length": Buffer.byteLength(sent), ...headers };
  const response = await new Promise((resolve, reject) =>
    httpRequest(url, { method, path, headers: all, agent: false }, resolve).on("error", reject).end(sent),
  );
  const raw = await (path.startsWith("/api/watch") && response.statusCode === 200 ? firstLine : text)(response);
  const isJson = response.headers["content-type"]?.startsWith("application/json");
  return { status: response.statusCode, headers: response.headers, text: raw, body: isJson ? JSON.parse(raw) : null };
}

async function firstLine(response) {
  for await (const line of createInterface(response)) {
    response.destroy();
    return line;
  }
}
