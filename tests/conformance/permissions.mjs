// Who may call each operation of the OpenAPI document. An operation without a row fails the tests.
//
// `role` is the least that it takes, and a token needs one of `scopes`. `:session` and `:repository`
// stand for real ones, which must look absent to whoever has no role there. Other parameters of a
// path name nothing, and a body that is not given is the least that its schema allows.

import { newSession } from "./fixtures.mjs";

const EVERY_SCOPE = ["read", "report", "work", "approve", "admin", "monitor"];
const READING = ["read", "work", "approve", "admin"];

const anyone = { role: "anyone" };
const signedIn = { role: "guest", scopes: EVERY_SCOPE };
/** No limited token may, whatever its scopes. */
const own = { role: "guest", scopes: [], unlimited: true };
const list = { role: "guest", scopes: READING };
const read = (id) => ({ role: "viewer", scopes: READING, path: { id } });
const work = (id) => ({ role: "contributor", scopes: ["work"], path: { id } });
const curate = (id) => ({ role: "maintainer", scopes: ["approve"], path: { id } });
const admin = { role: "admin", scopes: ["admin"] };
const monitor = { role: "admin", scopes: ["monitor", "admin"] };
const runner = { role: "runner" };

const schedule = { role: "maintainer", scopes: ["work"] };

const weekly = {
  ...newSession({ repository: ":repository" }),
  name: "Weekly",
  cron: "@weekly",
  time_zone: "UTC",
  paused: true,
};
const budget = { tokens: 1e9, usd: 100 };

export const PERMISSIONS = {
  getHealth: anyone,
  getOpenApi: anyone,
  getSite: anyone,
  visit: anyone,
  resetVisit: { role: "visitor" },

  signIn: anyone,
  leaveForGithub: anyone,
  returnFromGithub: anyone,
  previewInvitation: anyone,
  join: anyone,
  signOut: signedIn,
  getMe: signedIn,
  listTokens: own,
  createToken: own,
  revokeToken: own,
  listAccounts: own,
  unlinkAccount: own,
  createSignInLink: { ...own, role: "admin" },

  listMembers: list,
  createMember: admin,
  setAccess: admin,
  removeMember: admin,
  signOutMember: admin,
  listInvitations: admin,
  invite: admin,
  revokeInvitation: admin,
  getGithubSignIn: admin,
  setGithubSignIn: admin,
  endGithubSignIn: admin,
  listAudit: admin,
  listRunners: list,
  createRunner: admin,
  removeRunner: admin,

  listRepositories: { role: "guest", scopes: [...READING, "report"] },
  createRepository: admin,
  updateRepository: admin,
  listRules: list,
  getRule: read(":repository"),

  listSessions: list,
  createSession: { ...work(), body: newSession({ repository: ":repository" }) },
  getSession: read(":session"),
  streamEvents: read(":session"),
  getReport: read(":session"),
  getWork: read(":session"),
  decide: { ...work(":session"), scopes: ["work", "approve"] },
  sendMessage: work(":session"),
  cancelSession: work(":session"),
  retrySession: work(":session"),

  openPreview: read(":session"),
  listShareLinks: work(":session"),
  createShareLink: work(":session"),
  revokeShareLink: work(":session"),
  tunnelAccess: runner,
  checkPass: anyone,
  sendOrder: { ...work(":session"), body: { action: "sleep" } },
  wakeSession: work(":session"),
  getFiles: read(":session"),
  download: read(":session"),
  openPullRequest: { ...work(":session"), body: { text: "A change" } },
  promote: { ...work(":session"), body: { text: "A change" } },

  getRounds: read(":session"),
  fixFinding: work(":session"),
  dismissFinding: work(":session"),
  reopenFinding: work(":session"),
  getReviewing: read(":repository"),
  setReviewing: admin,

  listSkills: list,
  proposeSkill: { ...work(), body: { repository: ":repository", name: "", description: "", body: "" } },
  getSkill: list,
  editSkill: work(),
  decideOnSkill: curate(),
  replaySkill: { ...work(), body: { repository: ":repository", pairs: 1 } },
  setHoldOut: curate(":repository"),
  getCuration: read(":repository"),
  dismissSuggestion: curate(":repository"),

  listRollouts: list,
  promoteRule: { ...curate(), body: { repository: ":repository", rule: "" } },
  getRollout: list,
  getRolloutMatches: { ...read(), path: { repository: ":repository" } },
  decideOnRollout: curate(),
  exempt: curate(),
  revokeExemption: curate(),
  getRolloutPolicy: list,
  setRolloutPolicy: admin,

  getMetrics: list,
  getTrends: list,
  listCatches: list,
  reportCatches: {
    role: "contributor",
    scopes: ["report"],
    body: { source: "laptop", repository: ":repository", fixed: [] },
  },
  listDeliveries: list,
  listSpending: list,
  getBudgets: list,
  getRetention: list,
  setRetention: admin,
  scrapeMetrics: monitor,
  getQueue: monitor,
  setBudgets: { ...admin, body: { person: budget, repository: budget } },

  listForges: list,
  connectForge: admin,
  disconnectForge: admin,
  adoptApp: admin,
  inspectForge: read(":repository"),
  listFailingEffects: admin,
  retryEffect: admin,

  listSources: admin,
  testSources: admin,
  reportSources: runner,
  getSlack: list,
  connectSlack: admin,
  disconnectSlack: admin,
  getSlackManifest: admin,
  checkSlack: list,
  createSlackLinkCode: own,
  listWebhooks: admin,
  createWebhook: admin,
  updateWebhook: admin,
  removeWebhook: admin,
  rotateWebhook: admin,

  listSchedules: list,
  listScheduleTemplates: list,
  createSchedule: { ...schedule, body: weekly },
  updateSchedule: schedule,
  removeSchedule: schedule,
  runSchedule: schedule,

  claimJob: runner,
  heartbeat: runner,
  postEvents: runner,
  checkpoint: runner,
  gitAccess: runner,
  openIssues: runner,
  fileIssue: runner,
  handBackJob: runner,
  leave: runner,
  finishJob: runner,
};
