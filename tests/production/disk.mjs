// A small disk that fills up: a tmpfs in a mount namespace of its own, which needs no root.

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch } from "../support/process.mjs";

export const PAGE = 4096;

export class Disk {
  static async create(t, megabytes) {
    const path = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reflex-disk-")));
    const script = `mount -t tmpfs -o size=${megabytes}m,huge=never tmpfs "$0" && echo mounted && exec sleep infinity`;
    const holder = launch("unshare", ["--map-root-user", "--mount", "sh", "-c", script, path], process.env);
    t.after(() => holder.stop("SIGKILL").then(() => fs.rmSync(path, { recursive: true })));
    await holder.waitFor(/mounted/);
    // `path` is the disk's for the commands that run `inside`, and `outside` is the same for the test.
    return Object.assign(new Disk(), { path, pid: holder.pid, outside: `/proc/${holder.pid}/root${path}` });
  }

  /** The program and arguments that run a command with this disk mounted, in `folder` on it. */
  inside(program, args, folder = ".") {
    const enter = ["--target", String(this.pid), "--user", "--mount", "--preserve-credentials"];
    return ["nsenter", [...enter, "env", "--chdir", join(this.path, folder), program, ...args]];
  }

  /** Takes all of the room but `bytes`. */
  fill(bytes = 0) {
    this.free();
    const { bavail, bsize } = fs.statfsSync(this.outside);
    fs.writeFileSync(join(this.outside, "ballast"), Buffer.alloc(Math.max(0, bavail * bsize - bytes)));
  }

  free() {
    fs.rmSync(join(this.outside, "ballast"), { force: true });
  }
}
