// `reflex run` with a real coding agent as the implementer, and a scripted model behind the relay.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";

import { KEY, ScriptedModel } from "../models/model.mjs";
import { ROOT } from "../support/hosts.mjs";

export async function implementer(t, project, name, settings = "") {
  const model = new ScriptedModel([], { held: false });
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    model.serve(request.url, request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;

  const file = join(project.scratch, "models.toml");
  project.write(
    file,
    `use.build.implement = "${name}"
use.fresh = "${name}"
providers.openai = { url = "${url}/v1", retries = 1 }
providers.anthropic = { url = "${url}", retries = 1 }
${settings}`,
  );
  const env = {
    PATH: [join(ROOT, "tests/rules/node_modules/.bin"), project.env.PATH].join(delimiter),
    REFLEX_MODEL_SETTINGS: file,
    OPENAI_API_KEY: KEY,
    ANTHROPIC_API_KEY: KEY,
  };
  return {
    model,
    env,
    paths,
    /** Everything in the request with this number, as text. */
    told: (number) => JSON.stringify(model.requests.at(number)),
    async reflex(args, steps, code) {
      model.steps.push(...steps);
      const run = await project.run("reflex", args, { env });
      assert.equal(run.code, code, run.output);
      assert.deepEqual(model.faults, [], run.output);
      assert.ok(!run.output.includes(KEY));
      return run.output;
    },
  };
}

/** A file on the session's branch. */
export async function delivered(project, path) {
  const branch = await project.git("branch", "--format=%(refname)", "--list", "reflex/*");
  return project.git("show", `${branch}:${path}`);
}

/** What the session has recorded as spent. */
export function spent(project) {
  const folder = join(project.root, ".git/reflex/sessions");
  const file = readdirSync(folder).find((name) => name.endsWith(".json"));
  return JSON.parse(project.read(join(folder, file))).checkpoint.agent.spent;
}
