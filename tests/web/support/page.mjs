// What a person does and sees on the page, found by role and name.

export const STAGES = [
  "Capture",
  "Generalize",
  "Write eval",
  "Fails before",
  "Passes after",
  "Holds elsewhere",
  "Baseline kept",
  "Remember",
];

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const region = (page, name) => page.getByRole("region", { name });
export const link = (scope, name) => scope.getByRole("link", { name });
export const heading = (page, name) => page.getByRole("heading", { name, exact: true });

/** Goes to a tab of a session or of the settings. */
export const openTab = (page, name) => link(page.locator("nav.tabs"), name).click();

/** Fills a message box and sends it with the keyboard. */
export async function send(page, box, text) {
  await page.getByRole("textbox", { name: box }).fill(text);
  await page.keyboard.press("ControlOrMeta+Enter");
}

/** Chooses from one of the composer's menus. */
export async function pick(page, menu, ...names) {
  await page.getByRole("button", { name: `${menu}:` }).click();
  for (const name of names) await page.locator("[role^=menuitem]", { hasText: new RegExp(`^${name}`) }).click();
  await page.keyboard.press("Escape");
  await page.getByRole("menu").waitFor({ state: "detached" });
}

/** Posts the demo's correction, or the one that is given, and resolves to the session's id. */
export async function postCorrection(page, shop, { before = "agent", after = "accepted", pasted, words } = {}) {
  await page.goto("/teach");
  await page.getByLabel("Repository", { exact: true }).selectOption(shop.name);
  if (pasted) {
    await page.getByRole("radio", { name: "Paste a file" }).check();
    await page.getByLabel("Path").fill(pasted.path);
    await page.getByRole("textbox", { name: "Agent's version" }).fill(pasted.before);
    await page.getByLabel("Accepted version").fill(pasted.after);
  } else {
    await page.getByLabel("Agent's revision").fill(before);
    await page.getByLabel("Accepted revision").fill(after);
  }
  if (words) await page.getByLabel("What you told the agent").fill(words);
  await button(page, "Find and prove the rule").click();
  await page.waitForURL("/sessions/*");
  return page.url().split("/").at(-1);
}

/** Waits for a status. If the session ends in another, it fails at once with what the page says. */
export async function reaches(page, expected) {
  const settled = new RegExp(`^(${expected}|Completed|Refused|Rejected|Failed|Cancelled|Draft)$`);
  const badge = page.getByRole("status", { name: "Status" }).filter({ hasText: settled });
  const status = await badge.innerText().catch(() => undefined);
  if (status !== expected) {
    throw new Error(`expected ${expected}, but the page says:\n${await page.getByRole("main").innerText()}`);
  }
}

/** Waits until a session that has ended is on its way again. */
export const startsAgain = (page) =>
  page
    .getByRole("status", { name: "Status" })
    .getByText(/Queued|Running/)
    .waitFor();

const stageItems = (page) => page.getByRole("list", { name: "Stages" }).locator("> li");

export const stage = (page, title) => stageItems(page).nth(STAGES.indexOf(title));

/** Each stage's state, as a screen reader hears it. */
export const stageStates = (page) => stageItems(page).locator(".step-state").allTextContents();

/** The states of a timeline that passed `count` stages, then has `next`, and ran no other. */
export const passed = (count, ...next) =>
  STAGES.map((_, index) => (index < count ? "Passed" : (next[index - count] ?? "Not run")));

export const lessons = (page) => page.getByRole("article");

export async function approve(page) {
  await reaches(page, "Needs approval");
  await page.getByRole("button", { name: /^Approve/ }).click();
}

export async function reword(lesson, statement) {
  await button(lesson, "Edit the statement").click();
  await lesson.getByRole("textbox", { name: "Statement" }).fill(statement);
  await lesson.page().keyboard.press("Enter");
}
