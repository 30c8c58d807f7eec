// The API calls behind `scripts/run`. The token is read from REFLEX_ADMIN_TOKEN.
//
//   demo.mjs SERVER ready          exits with 0 if the server takes the token
//   demo.mjs SERVER runner         replaces the demo's runner, and prints its token
//   demo.mjs SERVER seed FOLDER    posts the demo's correction once, and prints a sign-in link

const [server, command, folder] = process.argv.slice(2);
const NAME = "demo";

async function call(method, path, body) {
  const response = await fetch(`${server}/api/v1/${path}`, {
    method,
    headers: {
      authorization: `Bearer ${process.env.REFLEX_ADMIN_TOKEN}`,
      "content-type": "application/json",
    },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response.status === 204 ? undefined : response.json();
}

const commands = {
  ready: () => call("GET", "me"),

  async runner() {
    const earlier = (await call("GET", "runners")).find((runner) => runner.name === NAME);
    if (earlier) await call("DELETE", `runners/${earlier.id}`);
    console.log((await call("POST", "runners", { name: NAME })).token);
  },

  async seed() {
    if (!(await call("GET", "repositories")).some((repository) => repository.name === NAME)) {
      await call("POST", "repositories", { name: NAME, source: folder });
      const correction = {
        versions: { from: "revisions", before: "agent", after: "accepted" },
        words: "We log with structlog and test with pytest.",
      };
      await call("POST", "sessions", { repository: NAME, task: { kind: "learn", correction } });
    }
    console.log((await call("POST", "members/owner/sign-in-link")).url);
  },
};

await commands[command]().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});
