// A runner whose model follows a script, over HTTP.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { KEY, ScriptedModel } from "../../models/model.mjs";

export async function startRunnerWithModel(t, stack) {
  const model = new ScriptedModel([]);
  const server = createServer((request, response) => model.serve(request.url, request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const settings = join(stack.host.scratch, "models.toml");
  writeFileSync(
    settings,
    `use.build = "anthropic/scripted"
use.route = "anthropic/scripted"
providers.anthropic.url = "http://127.0.0.1:${server.address().port}"
models."anthropic/scripted".price = { input = 5, output = 25 }`,
  );
  await stack.startRunner({ REFLEX_MODEL_SETTINGS: settings, ANTHROPIC_API_KEY: KEY });
  return model;
}

export const calls = (name, input, say) => ({ say, calls: [{ name, input }] });
export const plans = (size, plan) => ({ say: { question: null, size, plan } });
export const APPROVES = { say: { findings: [] } };

export const routes = (answer) => ({
  say: { question: null, kind: "build", repositories: [], title: "", before: null, after: null, ...answer },
});
