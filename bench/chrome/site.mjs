// A shop whose pages are empty until a script has fetched and drawn them. /COUNT/p/0 leads to COUNT pages.
// It runs as a child process: it sends its origin, and answers each message with the times of the pages since the last.
import { createServer } from "node:http";

const FAN_OUT = 8;
const SHELL =
  '<!doctype html><title>Shop</title><link rel="icon" href="data:,"><main></main><script src="/app.js"></script>';
const APP = `
fetch(location.pathname.replace("/p/", "/api/")).then((response) => response.json()).then((product) => {
  const rows = product.specs.map((spec) => "<tr><td>" + spec + "</td></tr>").join("");
  const links = product.related.map((to) => '<a class="related" href="' + to + '">Product ' + to + "</a>").join(" ");
  document.querySelector("main").innerHTML = '<article class="product"><h1>' + product.title + '</h1><p class="price">' +
    product.price + "</p><table>" + rows + "</table>" + links + "</article>";
});`;

function product(n, count) {
  const children = Array.from({ length: FAN_OUT }, (_, i) => n * FAN_OUT + i + 1).filter((child) => child < count);
  const specs = Array.from({ length: 40 }, (_, i) => `Property ${i} of product ${n}`);
  return { title: `Product ${n}`, price: `${(n * 37) % 1000}.99`, specs, related: [...children, 0] };
}

let servedAt = [];
const server = createServer(({ url }, response) => {
  const send = (type, body, cache = "no-store") =>
    response.writeHead(200, { "content-type": type, "cache-control": cache }).end(body);
  if (url === "/app.js") return send("text/javascript", APP, "max-age=3600");
  const [, count, kind, n] = /^\/(\d+)\/(p|api)\/(\d+)$/.exec(url) ?? [];
  if (!kind) return response.writeHead(404).end();
  if (kind === "p") return send("text/html", SHELL);
  servedAt.push(Date.now());
  return send("application/json", JSON.stringify(product(Number(n), Number(count))));
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());
process.on("message", () => {
  process.send(servedAt);
  servedAt = [];
});
