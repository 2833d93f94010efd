// A small shop on loopback. To look at it, or to crawl it yourself: node examples/shop/site.mjs [PORT]
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { PRODUCTS } from "./catalogue.mjs";
import { layout, listPage, listPath, PAGE_COUNT, productPage } from "./pages.mjs";

const html = (body, status = 200) => ({ status, headers: { "content-type": "text/html; charset=utf-8" }, body });

const NOT_FOUND = html(layout("Not found", "<h1>There is no such page</h1>"), 404);
const ROUTES = new Map([
  ["/robots.txt", { status: 200, headers: { "content-type": "text/plain" }, body: "User-agent: *\nDisallow: /cart\n" }],
  ["/cart", html(layout("Cart", "<h1>Your cart is empty</h1>"))],
  ["/sale", { status: 302, headers: { location: listPath(PAGE_COUNT) }, body: "" }],
  ...Array.from({ length: PAGE_COUNT }, (_, index) => [listPath(index + 1), html(listPage(index + 1))]),
  ...PRODUCTS.map((product) => [product.path, html(productPage(product))]),
]);

export async function startShop({ port = 0 } = {}) {
  const server = createServer((request, response) => {
    const { status, headers, body } = ROUTES.get(request.url.split("?")[0]) ?? NOT_FOUND;
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    close: async () => {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { origin } = await startShop({ port: Number(process.argv[2] ?? 0) });
  console.log(`The shop is open at ${origin} until Ctrl-C. To crawl it:`);
  console.log(`  SHOP_URL=${origin} node dist/cmd/main.js run examples/shop/shop.toml`);
}
