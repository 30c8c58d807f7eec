// The real agents, set up as a user would, with a scripted model and no other network feature.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { messages, responses, startModel } from "./model.mjs";
import { ROOT } from "../support/hosts.mjs";

const program = (name) => join(ROOT, "tests/rules/node_modules/.bin", name);

const through = ({ url }) => ({ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" });

const CODEX_ONLINE_FEATURES = [
  "api_key_model_discovery",
  "apps",
  "browser_use",
  "computer_use",
  "daemon_auto_start",
  "daemon_updates",
  "image_generation",
  "model_catalog_lookup",
  "plugins",
  "remote_plugin",
  "skill_mcp_dependency_install",
  "tool_suggest",
  "unbounded_connection_retries",
  "workspace_dependencies",
];

export async function codex(t, project, { trusted = true } = {}) {
  const model = await startModel(t, responses);
  const env = { CODEX_HOME: join(project.home, ".codex"), SHELL: "/bin/sh", ...through(model) };
  const config = join(env.CODEX_HOME, "config.toml");
  project.write(
    config,
    `model = "scripted"
model_provider = "scripted"
web_search = "disabled"
check_for_update_on_startup = false
allow_login_shell = false
analytics.enabled = false
feedback.enabled = false
projects.${JSON.stringify(project.root)}.trust_level = "trusted"

[model_providers.scripted]
name = "Scripted"
base_url = "${model.url}/v1"

[features]
${CODEX_ONLINE_FEATURES.map((feature) => `${feature} = false`).join("\n")}
`,
  );
  // What the /hooks screen stores when a person trusts each hook.
  for (const { key, currentHash } of trusted ? await codexHooks(project, env) : []) {
    const state = `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
    project.write(config, `${project.read(config)}\n${state}`);
  }
  const run = (...args) => project.succeed(program("codex"), args, { env });
  return {
    model,
    learnCommand: "$reflex-learn",
    addServer: () => run("mcp", "add", "reflex", "--", "reflex", "mcp"),
    prompt(words, ...script) {
      model.script.push(...script);
      return run("exec", "--json", "--sandbox", "workspace-write", words);
    },
  };
}

async function codexHooks(project, env) {
  const options = { cwd: project.root, env: { ...project.env, ...env }, timeout: 60_000 };
  const server = spawn(program("codex"), ["app-server"], options);
  const ended = once(server, "close");
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  send({ id: 2, method: "hooks/list", params: { cwds: [project.root] } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result, error } = JSON.parse(line);
    if (id !== 2) continue;
    server.stdin.end();
    server.stdout.resume();
    await ended;
    if (error) throw new Error(error.message);
    return result.data[0].hooks;
  }
  throw new Error("Codex did not list its hooks.");
}

export async function claude(t, project) {
  const model = await startModel(t, messages);
  const env = {
    CLAUDE_CONFIG_DIR: join(project.home, ".claude"),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "scripted",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    ...through(model),
  };
  const run = (...args) => project.succeed(program("claude"), args, { env });
  return {
    model,
    learnCommand: "/reflex-learn",
    addServer: () => run("mcp", "add", "reflex", "--", "reflex", "mcp"),
    prompt(words, ...script) {
      model.script.push(...script);
      const tools = ["--permission-mode", "default", "--allowedTools", "Bash,Edit,mcp__reflex"];
      return run("--print", words, "--output-format", "stream-json", "--verbose", ...tools);
    },
  };
}
