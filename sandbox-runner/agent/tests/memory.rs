//! The memory of a long session. It is a binary of its own, so that no other test adds to the peak.

#[path = "../../../tests/models/scripted.rs"]
mod scripted;

use reflex_agent::{Agent, Settings, Supervisor, ToolOutput, Work, tool};
use reflex_schema::{Phase, SessionKind};
use scripted::{KEY, MODELS, Scripted};
use serde_json::json;

const TURNS: usize = 200;
const OUTPUT_BYTES: usize = 8 << 10;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Read {
    page: usize,
}

struct Checkpoints;

impl Supervisor for Checkpoints {
    fn after_turn(&self, work: &Work) -> anyhow::Result<()> {
        Ok(serde_json::to_vec(work).map(drop)?)
    }
}

#[test]
fn two_hundred_turns_stay_under_100_mb() {
    let call = |page| json!({ "calls": [{ "name": "read", "input": { "page": page } }] });
    let script = Scripted::new((1..TURNS).map(call).chain([json!({ "say": "Done" })]));
    let key = |name: &str| name.ends_with("KEY").then(|| KEY.to_owned());
    let settings = Settings::parse(&script.settings(MODELS[0]), "", key);
    let settings = settings.unwrap();
    let model = settings.model(SessionKind::Learn, Phase::Generalize).unwrap().unwrap();
    let read = tool("read", "Reads a page.", |Read { page }, _| {
        Ok(ToolOutput::success(format!("{page:>63}\n").repeat(OUTPUT_BYTES / 64)))
    });
    let agent = Agent { tools: &[&read], supervisor: &Checkpoints, ..Agent::new(&model, "Read.") };
    let mut work = Work::on("Read every page");
    agent.run(&mut work).unwrap();
    assert_eq!(work.spent.turns as usize, TURNS);

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kibibytes: usize = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!("peak memory: {:.1} MB", kibibytes as f64 * 1024.0 / 1e6);
    assert!(kibibytes * 1024 < 100_000_000);
}
