// An application that says what it was sent, and answers with whatever it is asked to.

import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";

const WEBSOCKET = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  response.setHeader("access-control-allow-origin", request.headers.origin ?? "*");
  response.setHeader("access-control-allow-credentials", "true");
  if (pathname === "/echo") return response.end(JSON.stringify(request.headers));
  if (pathname === "/mirror") return request.pipe(response);
  if (pathname === "/set") return response.writeHead(200, [...searchParams].flat()).end();
  if (pathname === "/stream") return response.write("open");
  if (pathname === "/crash") process.exit(3);
  if (pathname.endsWith(".js")) return response.writeHead(200, { "content-type": "text/javascript" }).end();
  writeFileSync("visited.txt", "yes");
  response.writeHead(200, { "content-type": "text/html", "x-frame-options": "DENY" });
  response.end('<!doctype html><link rel="icon" href="data:,"><title>Probe</title><h1>Probe</h1>');
});

server.on("upgrade", (request, socket) => {
  const accept = createHash("sha1").update(request.headers["sec-websocket-key"] + WEBSOCKET).digest("base64");
  socket.on("error", () => {}).on("end", () => socket.end());
  socket.resume().write(`HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
});
server.listen(3000, "127.0.0.1");
