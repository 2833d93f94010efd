import { createReader } from "../../spider/page/reader.ts";
import { serviceLink } from "../../spider/request.ts";
import { createRouter } from "../../spider/router.ts";
import { parseTask } from "../../spider/task/parse.ts";

export const HOME = "https://shop.example/a/list";
export const JSON_TYPE = { type: "application/json" };
export const XML_TYPE = { type: "application/xml" };

export function taskOf(rule, { rules = {}, settings = {} } = {}) {
  return parseTask({ name: "test", seeds: [HOME], rules: { page: rule, ...rules }, ...settings });
}

/** Reads one body with one rule, named `page`. */
export function read(rule, body, options = {}) {
  const { type = "text/html", url = HOME, headers = {}, carry, payload, run, request: asked, page } = options;
  const task = taskOf(run ? { ...rule, coded: true } : rule, options);
  const request = createRouter(task)(new URL(url), { carry, payload });
  const reader = createReader(task, run && { page: run });
  const allHeaders = type === null ? headers : { "content-type": type, ...headers };
  return reader({
    request: { ...request, ...asked },
    status: 200,
    headers: allHeaders,
    body: Buffer.from(body),
    ...page,
  });
}

export function readSitemap(body, url = "https://shop.example/sitemap.xml") {
  const reader = createReader(taskOf({ fields: { title: "h1" } }));
  return reader({ request: serviceLink("sitemap", url), status: 200, headers: {}, body: Buffer.from(body) });
}

async function succeed(reading) {
  const result = await reading;
  if (result.kind !== "read") throw new Error(JSON.stringify(result));
  return result;
}

export async function items(rule, body, options) {
  return (await succeed(read(rule, body, options))).items.map(({ fields }) => fields);
}

export async function value(field, body, options) {
  return (await items({ fields: { field } }, body, options))[0].field;
}

export async function links(follow, body, options) {
  return (await succeed(read({ follow: [follow] }, body, options))).links;
}

export async function urls(follow, body, options) {
  return (await links(follow, body, options)).map(({ url }) => url.replace("https://shop.example", ""));
}

export function bytes(text) {
  return Buffer.from(text, "latin1");
}
