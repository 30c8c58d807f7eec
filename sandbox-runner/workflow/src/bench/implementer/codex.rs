//! OpenAI's Codex CLI: `codex exec --json`.

use reflex_sandbox::Task;
use serde_json::{Value, json};

use super::follower::{Step, text};
use super::{Dialect, Launch, PLACEHOLDER_KEY, SettingsFile};

pub const DIALECT: Dialect = Dialect { start, read };

/// They need a network, or tools that the provider runs, or would read the patch's own settings.
const FEATURES_OFF: [&str; 16] = [
    "api_key_model_discovery",
    "apps",
    "browser_use",
    "computer_use",
    "daemon_auto_start",
    "daemon_updates",
    "enable_request_compression",
    "hooks",
    "image_generation",
    "model_catalog_lookup",
    "plugins",
    "remote_plugin",
    "shell_snapshot",
    "skill_mcp_dependency_install",
    "tool_suggest",
    "unbounded_connection_retries",
];

fn start(launch: &Launch) -> (Task, SettingsFile) {
    let untrusted = launch.roots.iter().map(|root| (root, json!({ "trust_level": "untrusted" })));
    let mut config = json!({
        "model": launch.model.id(),
        "model_provider": "reflex",
        "developer_instructions": launch.instructions,
        // Reflex's sandbox is around it, and a second one cannot start in there.
        "sandbox_mode": "danger-full-access",
        "approval_policy": "never",
        "project_doc_max_bytes": 0,
        "skills": { "include_instructions": false },
        "projects": Value::from_iter(untrusted),
        "web_search": "disabled",
        // A login shell would drop the project's PATH.
        "allow_login_shell": false,
        "check_for_update_on_startup": false,
        "analytics": { "enabled": false },
        "feedback": { "enabled": false },
        "features": Value::from_iter(FEATURES_OFF.map(|feature| (feature, false))),
        "model_providers": { "reflex": {
            "name": "Reflex",
            "base_url": format!("{}/v1", launch.url),
            "env_key": "OPENAI_API_KEY",
            // The relay keeps the time.
            "stream_idle_timeout_ms": 86_400_000,
        } },
    });
    if let Some(effort) = launch.model.effort() {
        config["model_reasoning_effort"] = effort.into();
    }
    let config = toml::to_string(&config).expect("it holds nothing that TOML lacks");

    let images = launch.images.iter().map(|path| format!("--image={path}"));
    let argv = [launch.program, "exec", "--json", "--skip-git-repo-check", "--ephemeral"];
    let mut task = Task::new(argv.map(str::to_owned).into_iter().chain(images));
    task.env = vec![
        ("CODEX_HOME".into(), launch.home.clone()),
        ("OPENAI_API_KEY".into(), PLACEHOLDER_KEY.into()),
    ];
    (task, SettingsFile { path: format!("{}/config.toml", launch.home), content: config })
}

fn read(event: &Value) -> Vec<Step> {
    let item = &event["item"];
    let (id, is_over) = (text(&item["id"]), event["type"] == "item.completed");
    let call = |id: String, tool: &str, subject: String| {
        let failed = item["status"] != "completed";
        let finished =
            Step::Finished { id: id.clone(), failed, output: text(&item["aggregated_output"]) };
        [Step::Started { id, tool: tool.to_owned(), subject }]
            .into_iter()
            .chain(is_over.then_some(finished))
    };
    match (event["type"].as_str().unwrap_or_default(), item["type"].as_str().unwrap_or_default()) {
        ("item.completed", "agent_message") => vec![Step::Said(text(&item["text"]))],
        (_, "command_execution") => call(id, "shell", unwrapped(text(&item["command"]))).collect(),
        (_, "file_change") => {
            let changes = item["changes"].as_array().into_iter().flatten().enumerate();
            let calls = changes.flat_map(|(number, change)| {
                let tool = if change["kind"] == "add" { "write_file" } else { "edit_file" };
                call(format!("{id}/{number}"), tool, text(&change["path"]))
            });
            calls.collect()
        }
        ("turn.completed", _) => vec![Step::Done(None)],
        ("turn.failed", _) => vec![Step::Failed(text(&event["error"]["message"]))],
        _ => Vec::new(),
    }
}

/// The script in `sh -c SCRIPT`.
fn unwrapped(command: String) -> String {
    match shlex::split(&command).as_deref() {
        Some([_, flag, script]) if flag == "-c" => script.clone(),
        _ => command,
    }
}
