"""A company's mirror for tests: PyPI, npm, crates and Go modules over TLS, with a CA of its own.

Each has a package `greeting`. Below `/members` it serves only those who sign in, and below `/maven`
Debian's Java packages.
 It fills the folder that it is started in, prints its ports, logs
every request to `requests.log`, and ends with its standard input.
"""

# ruff: noqa: ANN001, ANN002, ANN201

import hashlib
import http.server
import importlib.util
import io
import json
import ssl
import subprocess
import sys
import tarfile
import threading
import zipfile
from pathlib import Path

HOST = "mirror.test"
MAVEN = Path("/usr/share/maven-repo")
PYTEST = [
    "pytest",
    "_pytest",
    "py",
    "pluggy",
    "iniconfig",
    "packaging",
    "pygments",
    "attr",
    "exceptiongroup",
    "tomli",
]
served = {}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open("requests.log", "a") as log:
            print(self.path, file=log)
        kind, body = served.get(self.path.removeprefix("/members"), (None, b""))
        if self.path.startswith("/members/") and "Authorization" not in self.headers:
            kind, body = None, b""
        elif self.path.endswith("/whoami"):
            kind, body = "text/plain", self.headers.get("Authorization", "nobody").encode()
        elif (jar := MAVEN / self.path.removeprefix("/maven/")).is_relative_to(
            MAVEN
        ) and jar.is_file():
            kind, body = "application/octet-stream", jar.read_bytes()
        self.send_response(200 if kind else 404)
        self.send_header("Content-Type", kind or "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def serve(path, body, kind="application/octet-stream"):
    served[path] = (kind, body.encode() if isinstance(body, str) else body)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            about = tarfile.TarInfo(name)
            about.size = len(text)
            archive.addfile(about, io.BytesIO(text.encode()))
    return buffer.getvalue()


def publish_wheels(name, versions):
    links = ""
    for version, files in versions.items():
        about = f"{name}-{version}.dist-info"
        files[f"{about}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files[f"{about}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{about}/RECORD"])
        wheel = f"{name}-{version}-py3-none-any.whl"
        serve(f"/files/{wheel}", zipped(files))
        links += f'<a href="/files/{wheel}">{wheel}</a>'
    serve(f"/simple/{name}/", f"<!DOCTYPE html>{links}", "text/html")


def installed_pytest():
    """The pytest of this interpreter, with what it imports, as the files of one wheel."""
    files = {"pluggy.egg-info": "Metadata-Version: 1.0\nName: pluggy\nVersion: 1.6\n"}
    for found in filter(None, map(importlib.util.find_spec, PYTEST)):
        top = Path(found.origin)
        top = top.parent if found.submodule_search_locations else top
        for path in top.rglob("*.py") if top.is_dir() else [top]:
            files[str(path.relative_to(top.parent))] = path.read_bytes()
    return files


def certify():
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = f"-addext subjectAltName=DNS:{HOST} -addext basicConstraints=CA:FALSE"
    for options in [
        "-subj /CN=Authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        f"-subj /CN={HOST} -keyout host.key -out host.pem -CA ca.pem -CAkey ca.key {names}",
    ]:
        subprocess.run(f"{new} {options}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("host.pem", "host.key")
    return context


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
server.socket = certify().wrap_socket(server.socket, server_side=True)
origin = f"https://{HOST}:{server.server_port}"

publish_wheels("pytest", {"1.0": installed_pytest()})
publish_wheels(
    "greeting", {"1.0": {"greeting.py": "WORD = 'hello'"}, "2.0": {"greeting.py": "WORD = 'hi'"}}
)

manifest = {"name": "greeting", "version": "1.0.0"}
package = {"package/package.json": json.dumps(manifest), "package/index.js": "exports.word='hello'"}
serve("/files/greeting.tgz", tarball := tarred(package))
dist = {"tarball": f"{origin}/files/greeting.tgz", "shasum": hashlib.sha1(tarball).hexdigest()}
listing = {"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest | {"dist": dist}}}
listing["time"] = {"1.0.0": "2020-01-01T00:00:00Z"}
serve("/npm/greeting", json.dumps(manifest | listing), "application/json")

crate = tarred(
    {
        "greeting-1.0.0/Cargo.toml": "[package]\nname = 'greeting'\nversion = '1.0.0'",
        "greeting-1.0.0/src/lib.rs": 'pub const WORD: &str = "hello";',
    }
)
entry = {"name": "greeting", "vers": "1.0.0", "deps": [], "features": {}}
serve("/crates/config.json", json.dumps({"dl": f"{origin}/files/{{crate}}.crate"}))
serve("/crates/gr/ee/greeting", json.dumps(entry | {"cksum": hashlib.sha256(crate).hexdigest()}))
serve("/files/greeting.crate", crate)

module, definition = "example.test/greeting", "module example.test/greeting\n"
source = {"go.mod": definition, "word.go": 'package greeting\nconst Word = "hello"\n'}
serve(f"/go/{module}/@v/v1.0.0.info", json.dumps({"Version": "v1.0.0"}))
serve(f"/go/{module}/@v/v1.0.0.mod", definition)
serve(f"/go/{module}/@v/v1.0.0.zip", zipped({f"{module}@v1.0.0/{n}": t for n, t in source.items()}))

Path("requests.log").touch()
plain = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, plain.server_port, flush=True)
for each in server, plain:
    threading.Thread(target=each.serve_forever, daemon=True).start()
sys.stdin.read()
