// Long-running child processes that never outlive the tests.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const groups = new Set();

function signalGroup(pid, signal) {
  try {
    process.kill(-pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

process.on("exit", () => groups.forEach((pid) => signalGroup(pid, "SIGKILL")));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Starts a command in a process group of its own, and collects what it prints. */
export function launch(command, args, env) {
  const child = spawn(command, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let running = true;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  }
  const exited = once(child, "close")
    .then(
      ([code]) => code,
      (error) => void (output += error.message),
    )
    .finally(() => {
      running = false;
      groups.delete(child.pid);
    });
  if (child.pid) groups.add(child.pid);

  return {
    pid: child.pid,
    /** Resolves to the exit code. */
    exited,
    output: () => output,
    async waitFor(pattern) {
      await until(() => pattern.test(output) || !running, `${command} to print ${pattern}`, 120);
      const match = pattern.exec(output);
      if (!match) throw new Error(`${command} ended early:\n${output}`);
      return match;
    },
    stop(signal = "SIGTERM") {
      if (running && child.pid) signalGroup(child.pid, signal);
      return exited;
    },
  };
}

/** For a program that cannot pick a port and say which. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, what, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(25);
  }
}
