// A Build against a real llama.cpp server. Its model is far too small for the task, so this shows
// that the session ends honestly, and nothing about quality.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT } from "../support/hosts.mjs";
import { launch } from "../support/process.mjs";
import { Project } from "../support/project.mjs";
import { spent } from "./support.mjs";

test("a session with a weak model claims no more than it did", { timeout: 900_000 }, async (t) => {
  const weights = process.env.REFLEX_TEST_GGUF;
  assert.ok(weights, "run this through `scripts/test build`");
  const options = ["--host", "127.0.0.1", "--port", "0", "--ctx-size", "8192", "--parallel", "1"];
  const sampling = ["--jinja", "--temp", "0", "--offline"];
  const server = launch("llama-server", ["--model", weights, ...options, ...sampling], process.env);
  t.after(() => server.stop());
  const [, url] = await server.waitFor(/listening on (http:\/\/127\.0\.0\.1:\d+)/);

  const project = await Project.create(t);
  const cwd = join(project.scratch, "shop");
  await project.succeed(join(ROOT, "demo/create"), [cwd]);
  project.root = cwd;
  const settings = join(project.scratch, "models.toml");
  project.write(
    settings,
    `use.build = { default = "local/small", plan = "none" }
providers.local.url = "${url}/v1"
models."local/small".max_output_tokens = 200
budget = { turns = 4, seconds = 170 }`,
  );
  const head = await project.git("rev-parse", "HEAD");
  const task = "Set FREE_SHIPPING_FROM in shop/pricing.py to 6000.";
  const env = { REFLEX_MODEL_SETTINGS: settings };
  const { code, output } = await project.run("reflex", ["run", "--yes", task], { env });
  t.diagnostic(output);

  const { turns, usage, estimated } = spent(project);
  assert.ok(turns > 0 && usage.output > 0 && !estimated, "the server's own counts are recorded");
  assert.equal(await project.git("rev-parse", "HEAD"), head);
  assert.equal(await project.git("status", "--porcelain"), "");
  const branch = await project.git("branch", "--list", "reflex/*");
  if (branch) assert.match(output, code === 0 ? /✓ 4 Verify/ : /Draft/);
  else if (code === 1) assert.match(output, /Nothing was changed.*No branch was written/s);
  else {
    assert.equal(code, 2, output);
    assert.match(output, /error: (local\/small at .* (gave no usable|keeps r)|the model has used up)/);
  }
});
