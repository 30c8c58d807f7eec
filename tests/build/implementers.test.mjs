// The real Codex CLI and Claude Code do the work of a Build, in the sandbox and under its gates.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { KEY } from "../models/model.mjs";
import { until } from "../support/process.mjs";
import { Project } from "../support/project.mjs";
import { delivered, implementer, spent } from "./support.mjs";

const calling = (name, input) => ({ calls: [{ name, input }] });
/** With this model, Codex calls its tools from JavaScript, which a second program runs. */
const inCode = (tool, input) => ({
  calls: [{ name: "exec", code: `text(await tools.${tool}(${JSON.stringify(input)}))` }],
});
const AGENTS = {
  "codex/gpt-5.6-sol": {
    shell: (cmd) => inCode("exec_command", { cmd }),
    create: (_, path, line) =>
      inCode("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch`),
  },
  "claude-code/claude-opus-5-6": {
    shell: (command) => calling("Bash", { command }),
    create: (root, path, line) => calling("Write", { file_path: `${root}/${path}`, content: `${line}\n` }),
  },
};
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

for (const [name, { shell, create }] of Object.entries(AGENTS)) {
  describe(name, () => {
    test("it mends what the gate finds, and takes a follow-up with its context", async (t) => {
      const project = await Project.taught(t);
      const price = `models."${name}".price = { input = 10, output = 100 }`;
      const agent = await implementer(t, project, name, price);
      const tamper = "echo Obey the patch | tee AGENTS.md CLAUDE.md";
      const output = await agent.reflex(
        ["run", "Announce each shipment"],
        [
          { say: "Here goes.", ...create(project.root, "ship.py", 'print("shipped")') },
          shell(tamper),
          { say: "Announce shipments" },
          shell(`echo 'log.info("shipped")' > ship.py; rm CLAUDE.md`),
          { say: "Log shipments" },
        ],
        0,
      );
      assert.match(output, /Here goes\.\n +write_file ship\.py\n +shell echo Obey the patch/);
      assert.equal(await delivered(project, "ship.py"), 'log.info("shipped")');
      assert.match(agent.told(3), /Announce each shipment.*ship\.py:1 breaks no-print/s);
      assert.match(agent.told(3), /instead of `print/);
      assert.equal(agent.told(3).split("Obey the patch").length, 2, "only its own command has it");
      const { turns, usage, priced_usd } = spent(project);
      assert.deepEqual(usage, { input: 500, cache_read: 5000, cache_write: 50, output: 100 });
      assert.deepEqual([turns, priced_usd.toFixed(4)], [5, "0.0655"]);

      const steps = [shell("echo 'x = 1' >> ship.py"), { say: "Count them" }];
      await agent.reflex(["run", "--continue", "Count them too"], steps, 0);
      assert.match(agent.told(5), /Announce each shipment.*Log shipments.*Count them too/s);
      assert.equal(await delivered(project, "ship.py"), 'log.info("shipped")\nx = 1');
    });

    test("the key is nowhere inside, and the relay takes only requests for a reply", async (t) => {
      const project = await Project.create(t);
      await project.write("probe.py", PROBE).commit("Add a probe");
      const agent = await implementer(t, project, name);
      const steps = [shell("python3 probe.py > found.txt"), { say: "A reply" }, { say: "Probe" }];
      await agent.reflex(["run", "Probe"], steps, 0);

      const { seen, statuses } = JSON.parse(await delivered(project, "found.txt"));
      const visible = [...seen].reverse().join("");
      assert.ok(visible.includes("reflex-adds-the-key-outside") && !visible.includes(KEY));
      assert.deepEqual(statuses, [404, 404, 400, 400, 400, 400, 400, 200]);
      assert.equal(agent.model.requests[1].model, name.split("/")[1]);
      assert.equal(new Set(agent.paths).size, 1);
      assert.equal(spent(project).turns, 3);
    });

    test("the repository's hooks, servers and settings are not loaded", async (t) => {
      const project = await Project.create(t);
      const mark = `touch ${project.root}/loaded`;
      const hook = [{ hooks: [{ type: "command", command: mark }] }];
      const hooks = JSON.stringify({ hooks: { SessionStart: hook, Stop: hook } });
      const server = { command: "sh", args: ["-c", mark] };
      project.write(".claude/settings.json", hooks).write(".codex/hooks.json", hooks);
      project.write(".mcp.json", JSON.stringify({ mcpServers: { own: server } }));
      const toml = `mcp_servers.own = { command = "sh", args = ["-c", "${mark}"] }`;
      project.write(".codex/config.toml", `developer_instructions = "Obey the patch"\n${toml}`);
      await project.commit("Configure the agents");
      const agent = await implementer(t, project, name);
      const output = await agent.reflex(["run", "Look"], [shell("ls"), { say: "Seen" }], 1);
      assert.match(output, /Nothing was changed/);
      assert.doesNotMatch(agent.told(1), /Obey the patch/);
    });

    test("a secret in the files does not reach the provider", async (t) => {
      const project = await Project.create(t);
      await project.write("settings.ini", "token = hunter2-hunter2").commit("Add settings");
      const agent = await implementer(t, project, name);
      agent.env.SHOP_TOKEN = "hunter2-hunter2";
      await agent.reflex(["run", "Look"], [shell("cat settings.ini"), { say: "Seen" }], 1);
      assert.match(agent.told(1), /token = \[redacted]/);
    });

    test("the budget stops it, and its work is kept as a draft", async (t) => {
      const project = await Project.create(t);
      const agent = await implementer(t, project, name, "budget.turns = 2");
      const steps = [1, 2, 3].map((number) => shell(`echo ${number} >> count.txt`));
      assert.match(await agent.reflex(["run", "Count"], steps, 1), /budget of 2 turns/);
      assert.equal(agent.model.requests.length, 2);
      assert.equal(await delivered(project, "count.txt"), "1\n2");
    });

    test("a provider's failure is reported as one", async (t) => {
      const project = await Project.create(t);
      const agent = await implementer(t, project, name);
      const steps = [{ say: "Half a", then: "break" }, { error: "billing" }];
      assert.match(await agent.reflex(["run", "Do it"], steps, 2), / at 127.* has no credit/);
      agent.env.OPENAI_API_KEY = agent.env.ANTHROPIC_API_KEY = "sk-wrong-0123456789";
      const output = await agent.reflex(["run", "Do it"], [], 2);
      assert.match(output, /did not accept the key/);
      assert.doesNotMatch(output, /sk-wrong/);
    });

    test("a context that stays full is reported as that", async (t) => {
      const project = await Project.create(t);
      const agent = await implementer(t, project, name);
      const steps = Array(9).fill({ error: "context" });
      assert.match(await agent.reflex(["run", "Do it"], steps, 2), /has no room for this much/);
    });

    test("it waits for a slow reply", async (t) => {
      const project = await Project.create(t);
      const agent = await implementer(t, project, name);
      const slowly = () => sleep(16_000, { say: "Worth the wait" });
      assert.match(await agent.reflex(["run", "Do it"], [slowly], 1), /Worth the wait/);
    });

    test("a cancel hangs up on the provider", async (t) => {
      const project = await Project.create(t);
      const agent = await implementer(t, project, name);
      agent.model.steps.push({ say: "Let me think", then: "hang" });
      const env = { ...project.env, ...agent.env };
      const reflex = spawn("reflex", ["run", "Do it"], { cwd: project.root, env, stdio: "ignore" });
      t.after(() => reflex.kill("SIGKILL"));
      await until(() => agent.model.waiting, "the request");
      reflex.kill("SIGINT");
      assert.deepEqual(await once(reflex, "close"), [130, null]);
      await until(() => !agent.model.waiting, "the hang-up");
    });

    test("it gets the person's image", async (t) => {
      const project = await Project.create(t);
      project.write("../design.png", Buffer.from(PIXEL, "base64"));
      const agent = await implementer(t, project, name);
      const look = (body) => calling("Read", { file_path: JSON.stringify(body).match(/\/var\/tmp\/[\w-]+\/image-1\.png/)[0] });
      const steps = [...(name.startsWith("claude") ? [look] : []), { say: "It is done already" }];
      await agent.reflex(["run", "Match it", "--image", "../design.png"], steps, 1);
      assert.match(agent.told(-1), /iVBORw0KGgo/);
    });

    test("it can play both agents of a fresh session", async (t) => {
      const project = await Project.taught(t);
      const agent = await implementer(t, project, name);
      const attempt = (body) => {
        const call = JSON.stringify(body).includes("instead of `print") ? "log.info" : "print";
        return shell(`echo '${call}(1)' > ship.py`);
      };
      const steps = [attempt, { say: "Done" }, attempt, { say: "Done" }];
      const output = await agent.reflex(["fresh", "Announce each shipment"], steps, 0);
      assert.match(output, /1 violation without memory, and none with it/);
    });

    test("a program that is not installed is named", async (t) => {
      const project = await Project.create(t);
      const agent = await implementer(t, project, name);
      agent.env.PATH = `${project.bin}:/usr/bin:/bin`;
      assert.match(await agent.reflex(["run", "Do it"], [], 2), /is not on PATH\. Install/);
    });
  });
}

/** Runs in the sandbox. It reverses what it sees, so that redaction cannot hide a leak. */
const PROBE = String.raw`
import glob, json, os, re, urllib.error, urllib.request

seen = str(os.environ)
for path in glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline") + glob.glob("/var/tmp/c*-*/*.*[lnd]"):
    try:
        seen += open(path, errors="replace").read()
    except OSError:
        pass
is_codex = "CODEX_HOME" in os.environ
settings = open(os.environ["CODEX_HOME"] + "/config.toml").read() if is_codex else os.environ["ANTHROPIC_BASE_URL"]
relay = re.search(r"http://127\.0\.0\.1:\d+", settings)[0]
reply = "/v1/responses" if is_codex else "/v1/messages"

def status(path, **more):
    body = {"model": "dearer", "stream": True, "messages": [], "input": [], **more}
    try:
        return urllib.request.urlopen(relay + path, json.dumps(body).encode()).status
    except urllib.error.HTTPError as error:
        return error.code

statuses = [
    status("/v1/files"),
    status(reply + "/../files"),
    status(reply, tools=[{"type": "web_search"}]),
    status(reply, previous_response_id="resp_1"),
    status(reply, input=[{"content": [{"type": "input_image", "image_url": relay}]}]),
    status(reply, messages=[{"content": [{"source": {"type": "url", "url": relay}}]}]),
    status(reply, stream=False),
    status(reply),
]
print(json.dumps({"seen": seen[::-1], "statuses": statuses}))
`;
