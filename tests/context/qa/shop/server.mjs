// A small shop with planted faults. It keeps its cart in memory, and serves on a port of its own.

import { createServer } from "node:http";

let quantity = 0;

const PAGES = {
  // Planted: a console error.
  "/": () => `<h1>Teas</h1><a href="/cart">Cart</a> <a href="/sizes" target="_blank">Sizes</a>
    <script src="https://analytics.example.invalid/a.js"></script>
    <script>(function showOffers(offers) { offers.length; })()</script>`,

  // Planted: a request that fails, and a total that is no number.
  "/cart": () => `<h1>Cart</h1>
    <form><label>Quantity <input name="quantity" value="1"></label>
    <label>Wrap <select><option>None</option><option>Paper</option></select></label></form>
    <p id="total"></p><p><button id="pay">Pay</button></p><p><button disabled>Refund</button></p>
    <script>
      const form = document.forms[0];
      form.onsubmit = async (event) => {
        event.preventDefault();
        if (navigator.onLine) total.textContent = await (await fetch("/api/total?" + form.quantity.value)).text();
      };
      pay.onclick = () => confirm("Pay?") && fetch("/api/orders/" + Date.now(), { method: "POST" });
    </script>`,

  // Planted: a button with no name, and a table too wide for a phone.
  "/sizes": () => `<h1>Sizes</h1><button class="close" style="width: 40px; height: 40px"></button>
    <table class="sizes" style="width: 700px"><tr><th>Tin</th></tr><tr><td>100 g</td></tr></table>`,

  // No fault: it is empty only until a quantity is given.
  "/basket": () => `<h1>Basket</h1><p>${quantity ? "Tea" : "Your basket is empty"}</p>`,

  // Planted: an error that depends on what earlier visitors did.
  "/news": () => `<h1>News</h1>${quantity === 7 ? "<script>console.error('%c%s\\nnews', 'color: red', 'Stale')</script>" : ""}`,
};

export const shop = createServer((request, response) => {
  const { pathname, search } = new URL(request.url, "http://shop");
  if (pathname === "/api/total") {
    quantity = Number(search.slice(1));
    // No fault: the body comes well after the headers.
    response.writeHead(200, { "x-content-type-options": "nosniff" }).flushHeaders();
    return setTimeout(() => response.end(`Total: ${quantity * 4}`), 200);
  }
  if (pathname.startsWith("/api/orders/")) {
    console.error("orders: there is no table `payments`");
    return response.writeHead(500).end();
  }
  if (!PAGES[pathname]) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": "text/html; charset=utf-8" });
  response.end(`<!doctype html><html lang="en"><title>Shop</title><main>${PAGES[pathname]()}</main></html>`);
});

if (process.argv[2] === "serve") shop.listen(4173);
