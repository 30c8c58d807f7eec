// Serves scripted models to tests in other languages. It prints its URL, and ends with its input.
//
//   POST /            takes a script, and answers with the path of a new model: /N
//   POST /N/v1/...    the three protocols
//   GET  /N           what that model has seen

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ScriptedModel } from "./model.mjs";

const models = [];
const server = createServer(async (request, response) => {
  const [, number, path] = request.url.match(/^\/(\d*)(.*)$/);
  if (!number) {
    const model = new ScriptedModel(await json(request));
    return response.end(`/${models.push(model) - 1}`);
  }
  const model = models[number];
  if (path) return model.serve(path, request, response);
  response.end(JSON.stringify(model));
});
server.keepAliveTimeout = 0;
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${server.address().port}`);
process.stdin.resume().on("end", () => process.exit());
