//! Anthropic's Claude Code: `claude --print --output-format stream-json`.

use reflex_sandbox::Task;
use serde_json::Value;

use super::follower::{Step, text};
use super::{Dialect, Launch, PLACEHOLDER_KEY, SettingsFile};

pub const DIALECT: Dialect = Dialect { start, read };

/// Each tool that it gets, Reflex's name for it, and the input that is its subject.
const TOOLS: [(&str, &str, &str); 6] = [
    ("Bash", "shell", "command"),
    ("Read", "read_file", "file_path"),
    ("Edit", "edit_file", "file_path"),
    ("Write", "write_file", "file_path"),
    ("Glob", "list_files", "pattern"),
    ("Grep", "search", "pattern"),
];

fn start(launch: &Launch) -> (Task, SettingsFile) {
    let instructions = format!("{}/instructions.md", launch.home);
    let tools = TOOLS.map(|(name, ..)| name).join(",");
    let mut argv = vec![launch.program, "--print", "--output-format", "stream-json", "--verbose"];
    argv.extend(["--model", launch.model.id(), "--append-system-prompt-file", &instructions]);
    // No CLAUDE.md, hook or setting from the files that it is changing.
    argv.extend(["--safe-mode", "--setting-sources", "", "--no-session-persistence"]);
    argv.extend(["--tools", &tools, "--allowedTools", &tools, "--permission-mode", "acceptEdits"]);
    argv.extend(launch.roots.iter().flat_map(|root| ["--add-dir", root]));
    argv.extend(launch.model.effort().into_iter().flat_map(|effort| ["--effort", effort]));
    let env = [
        ("CLAUDE_CONFIG_DIR", &*launch.home),
        ("ANTHROPIC_BASE_URL", &launch.url),
        ("ANTHROPIC_API_KEY", PLACEHOLDER_KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK", "1"),
        // The relay keeps the time.
        ("API_TIMEOUT_MS", "86400000"),
        ("CLAUDE_STREAM_IDLE_TIMEOUT_MS", "86400000"),
    ];
    let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let task = Task { env, ..Task::new(argv) };
    (task, SettingsFile { path: instructions, content: launch.instructions.to_owned() })
}

fn read(event: &Value) -> Vec<Step> {
    if event["type"] == "result" {
        let result = text(&event["result"]);
        return vec![if event["is_error"] == false {
            Step::Done(Some(result))
        } else {
            Step::Failed(result)
        }];
    }
    let blocks = event["message"]["content"].as_array().into_iter().flatten();
    let step = |block: &Value| match block["type"].as_str()? {
        "text" if event["type"] == "assistant" => Some(Step::Said(text(&block["text"]))),
        "tool_use" => {
            let name = block["name"].as_str()?;
            let (_, tool, subject) =
                TOOLS.into_iter().find(|it| it.0 == name).unwrap_or((name, name, ""));
            let (id, subject) = (text(&block["id"]), text(&block["input"][subject]));
            Some(Step::Started { id, tool: tool.to_owned(), subject })
        }
        "tool_result" => Some(Step::Finished {
            id: text(&block["tool_use_id"]),
            failed: block["is_error"] == true,
            output: text(&block["content"]),
        }),
        _ => None,
    };
    blocks.filter_map(step).collect()
}
