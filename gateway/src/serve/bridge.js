/* global workspace */
// The channel between a framed page and the workspace. The application can read and write it too.

// A framework that takes over the whole document expects only what it rendered.
document.currentScript.remove();

// eslint-disable-next-line no-unused-vars -- The script that follows uses it.
const reflex = {
  send: (data) => parent.postMessage({ reflex: "message", data }, workspace),
  listen: (hear) =>
    addEventListener("message", ({ source, origin, data }) => {
      if (source === parent && origin === workspace && data?.reflex === "message") hear(data.data);
    }),
};

{
  const tell = (kind) =>
    parent.postMessage(
      { reflex: kind, path: location.pathname + location.search + location.hash },
      workspace,
    );
  queueMicrotask(() => tell("loaded"));
  globalThis.navigation?.addEventListener("currententrychange", () => tell("moved"));
}

// A page outlives its server, and would go on showing what is no longer there.
addEventListener("load", async function watchForFailure() {
  for (let known = ""; ; ) {
    const response = await fetch(`/.reflex/news?${known}`).catch(() => undefined);
    const news = response?.status === 200 && (await response.json());
    if (response?.status === 403 || news.kind === "Failed") return location.reload();
    if (news) known = news.key;
    if (!response?.ok) await new Promise((resolve) => setTimeout(resolve, 2000));
  }
});
