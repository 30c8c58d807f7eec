// A scratch repository and home folder. Nothing of the caller's environment but PATH reaches them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";

import { REFLEX } from "./hosts.mjs";

export const MISTAKE = 'def refund(order):\n    print("refunding", order)\n    return order\n';
export const CORRECTED =
  'def refund(order):\n    log.info("refunding", order)\n    return order\n';

export class Project {
  static async create(t) {
    const project = new Project(fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reflex-project-"))));
    t.after(() => fs.rmSync(project.scratch, { recursive: true, maxRetries: 5 }));
    await project.git("init", "--initial-branch", "main");
    await project.write("README.md", "A shop.\n").commit("Start");
    return project;
  }

  /** A project that has learned not to call `print`. */
  static async taught(t) {
    const project = await Project.create(t);
    await project.write("refunds.py", MISTAKE).commit("Add refunds");
    project.write("refunds.py", CORRECTED);
    await project.reflex("learn", "--yes", "--skip-baseline", "--why", "We use our logger, not print");
    await project.commit("Use the logger");
    return project;
  }

  constructor(scratch) {
    this.scratch = scratch;
    [this.root, this.home, this.bin] = ["project", "home", "bin"].map((name) => join(scratch, name));
    for (const folder of [this.root, this.home, this.bin]) fs.mkdirSync(folder);
    fs.symlinkSync(REFLEX, join(this.bin, "reflex"));
    fs.writeFileSync(
      join(this.home, ".gitconfig"),
      "[user]\nname = Developer\nemail = developer@example.com\n",
    );
    const PATH = [this.bin, process.env.PATH].join(delimiter);
    this.env = { PATH, HOME: this.home, GIT_CONFIG_NOSYSTEM: "1", NO_COLOR: "1" };
  }

  write(path, content) {
    const file = resolve(this.root, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return this;
  }

  read(path) {
    return fs.readFileSync(resolve(this.root, path), "utf8");
  }

  /** Commits everything, and returns the commit's id. */
  async commit(message) {
    await this.git("add", "--all");
    await this.git("commit", "--allow-empty", "--message", message);
    return this.git("rev-parse", "HEAD");
  }

  git(...args) {
    return this.succeed("git", args);
  }

  reflex(...args) {
    return this.succeed("reflex", args);
  }

  async succeed(program, args, options) {
    const { code, stdout, output } = await this.run(program, args, options);
    assert.equal(code, 0, output);
    return stdout.trim();
  }

  async run(program, args, { env, cwd = this.root } = {}) {
    const stdio = ["ignore", "pipe", "pipe"];
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, stdio, timeout: 180_000 });
    const ended = [text(child.stdout), text(child.stderr), once(child, "close")];
    const [stdout, stderr, [code]] = await Promise.all(ended);
    return { code, stdout, output: stdout + stderr };
  }
}
