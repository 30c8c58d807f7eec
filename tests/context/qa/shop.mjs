// The files of a web application, and a model's calls in a browser.

import { readFileSync } from "node:fs";

export const SHOP = {
  "server.mjs": readFileSync(new URL("shop/server.mjs", import.meta.url), "utf8"),
  "package.json": JSON.stringify({ scripts: { dev: "node server.mjs serve", test: "node --test" } }),
};

const call = (name, input) => ({ name: `browser_${name}`, input });
const target = (role, name) => ({ role, name, nth: null });

export const open = (path, restart = null) => call("open", { path, restart });
export const click = (role, name) => call("click", { target: target(role, name) });
export const type = (role, name, text) => call("type", { target: target(role, name), text });
export const press = (key) => call("press", { key });
export const resize = (width) => call("resize", { width, height: 740 });
export const audit = () => call("audit", {});
export const screenshot = (caption) => call("screenshot", { caption });

/** What the tools answered, in a request to the model. */
export const answers = (request) =>
  request.input
    .filter((item) => item.type === "function_call_output")
    .map(({ output }) => (typeof output === "string" ? output : JSON.stringify(output)));

export const suspect = (title, proof) => ({
  title,
  severity: "major",
  problem: `${title}, and it should not.`,
  suggested_fix: "Mend it in server.mjs.",
  symptom: null,
  step: null,
  shows: null,
  ...proof,
});

/** The model's answer. A `symptom` that is a pattern stands for the number of the one that matches. */
export const suspects = (...bugs) => (request) => {
  const lines = answers(request).join("\n").split("\n");
  const number = (pattern) => Number(/^Symptom (\d+)/.exec(lines.find((it) => it.startsWith("Symptom") && pattern.test(it)))[1]);
  const named = bugs.map((bug) => (bug.symptom instanceof RegExp ? { ...bug, symptom: number(bug.symptom) } : bug));
  return { say: { explored: "The home page, the cart and the sizes.", bugs: named } };
};

export const NO_DUPLICATES = { say: { duplicates: [] } };
export const TOUR = [open("/"), click("link", "Cart"), click("button", "Pay"), resize(360), open("/sizes"), audit()];
export const PLANTED = [
  suspect("Offers never show", { symptom: /TypeError/ }),
  suspect("Paying fails", { symptom: /→ 500/ }),
  suspect("The close button has no name", { symptom: /button-name/ }),
  suspect("The sizes do not fit a phone", { symptom: /scrolls sideways/ }),
];
