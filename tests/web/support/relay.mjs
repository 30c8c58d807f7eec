// Stands between the browser and the server, so that a test can take the network away.

import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startRelay(target) {
  const { hostname, port } = new URL(target);
  const sockets = new Set();
  let connected = true;

  const server = createServer((browser) => {
    if (!connected) return browser.destroy();
    const upstream = connect(Number(port), hostname);
    for (const [from, to] of [
      [browser, upstream],
      [upstream, browser],
    ]) {
      sockets.add(from);
      from.pipe(to);
      from.on("error", () => to.destroy());
      from.on("close", () => sockets.delete(from));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function cut() {
    connected = false;
    sockets.forEach((socket) => socket.destroy());
  }

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    cut,
    mend: () => void (connected = true),
    stop() {
      cut();
      server.close();
    },
  };
}
