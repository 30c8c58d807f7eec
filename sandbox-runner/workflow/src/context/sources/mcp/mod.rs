//! Any MCP server, through the tools that the operator allows and no others.

mod http;
mod stdio;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::context::api::{BadRequest, refuse};
use crate::context::settings::Variables;
use crate::context::source::{Item, Operation, Page, Source, cursor, each, text};

/// The last version with a handshake, and the first without.
const WITH_HANDSHAKE: &str = "2025-11-25";
const STATELESS: &str = "2026-07-28";
const MAX_LIST_PAGES: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    tools: Vec<String>,
    url: Option<String>,
    token_variable: Option<String>,
    /// Carries the token as it is, in place of `Authorization: Bearer`.
    header: Option<String>,
    command: Option<Vec<String>>,
    /// The names of those that `command` gets.
    #[serde(default)]
    variables: Vec<String>,
}

trait Transport: Send + Sync {
    /// The response to `message`, or null for a notification. `tool` is the one that it calls.
    fn exchange(&self, message: &Value, version: Option<&str>, tool: &Value) -> Result<Value>;
}

pub struct Mcp {
    transport: Box<dyn Transport>,
    allowed: Vec<String>,
    last_id: AtomicU64,
    connection: OnceLock<Result<Connection, String>>,
}

struct Connection {
    version: String,
    /// The allowed ones, as the server describes them.
    tools: Vec<Value>,
}

impl Mcp {
    pub fn new(settings: Settings, variables: &Variables) -> Result<Self> {
        let Settings { tools, url, token_variable, header, command, variables: names } = settings;
        ensure!(!tools.is_empty(), "`tools` is empty. Name the ones that only read");
        let transport: Box<dyn Transport> = match (url, command) {
            (Some(url), None) => {
                let token =
                    token_variable.map(|name| variables.secret(&None, &name)).transpose()?;
                Box::new(http::Http::new(&url, header.as_deref(), token)?)
            }
            (None, Some(command)) => {
                let value = |name: String| Ok((name.clone(), variables.secret(&None, &name)?));
                let values = names.into_iter().map(value).collect::<Result<_>>()?;
                Box::new(stdio::Program::new(command, values))
            }
            _ => bail!("give either its `url` or its `command`"),
        };
        Ok(Self { transport, allowed: tools, last_id: 0.into(), connection: OnceLock::new() })
    }

    fn ask(
        &self,
        method: &str,
        mut params: Value,
        version: Option<&str>,
        tool: &Value,
    ) -> Result<Value> {
        if version == Some(STATELESS) {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client(),
            });
        }
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let response = self.transport.exchange(&request, version, tool)?;
        match (&response["result"], &response["error"]) {
            (result @ Value::Object(_), _) => Ok(result.clone()),
            (_, error @ Value::Object(_)) => {
                refuse(format!("It was rejected: {}", text(&error["message"])))
            }
            _ => bail!("it does not answer as an MCP server does"),
        }
    }

    fn connection(&self) -> Result<&Connection> {
        let made = self.connection.get_or_init(|| self.connect().map_err(|it| format!("{it:#}")));
        made.as_ref().map_err(|fault| anyhow!("{fault}"))
    }

    fn connect(&self) -> Result<Connection> {
        let hello = json!({ "protocolVersion": WITH_HANDSHAKE, "capabilities": {}, "clientInfo": client() });
        let version = match self.ask("initialize", hello, None, &Value::Null) {
            Ok(answer) => {
                let version = text(&answer["protocolVersion"]);
                let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
                self.transport.exchange(&ready, Some(&version), &Value::Null)?;
                version
            }
            Err(error) if error.is::<BadRequest>() => STATELESS.to_owned(),
            Err(error) => return Err(error),
        };
        let (mut listed, mut params) = (Vec::new(), json!({}));
        for _ in 0..MAX_LIST_PAGES {
            let page = self.ask("tools/list", params, Some(&version), &Value::Null)?;
            listed.extend(
                each(&page["tools"])
                    .filter(|it| self.allowed.contains(&text(&it["name"])))
                    .cloned(),
            );
            let Some(next) = cursor(&page["nextCursor"]) else { break };
            params = json!({ "cursor": next });
        }
        let find = |name: &String| {
            let Some(tool) = listed.iter().find(|tool| tool["name"] == **name) else {
                bail!("it has no tool named {name}. Mend `tools`");
            };
            // A server's word that a tool only reads counts for nothing. Its word that one writes does.
            let writes = tool["annotations"]["readOnlyHint"] == false;
            ensure!(!writes, "it says that {name} changes things. Take that out of `tools`");
            Ok(tool.clone())
        };
        Ok(Connection { tools: self.allowed.iter().map(find).collect::<Result<_>>()?, version })
    }
}

fn client() -> Value {
    json!({ "name": "reflex", "version": env!("CARGO_PKG_VERSION") })
}

fn page(tool: &str, result: &Value) -> Page {
    let (mut page, mut words) = (Page::default(), Vec::new());
    let resource = |title: &Value, about: &Value, body: &Value| Item {
        title: text(title),
        url: Url::parse(&text(&about["uri"])).ok(),
        text: text(body),
    };
    for block in each(&result["content"]) {
        let embedded = &block["resource"];
        match block["type"].as_str().unwrap_or_default() {
            "text" => words.push(text(&block["text"])),
            "resource" => page.items.push(resource(&embedded["uri"], embedded, &embedded["text"])),
            "resource_link" => {
                page.items.push(resource(&block["name"], block, &block["description"]))
            }
            other => {
                let bytes = BASE64_STANDARD.decode(text(&block["data"])).unwrap_or_default();
                match reflex_agent::image(&bytes) {
                    Ok(Some(image)) => page.images.push(image),
                    _ => words.push(format!("[Some {other} cannot be shown.]")),
                }
            }
        }
    }
    if words.is_empty() {
        words.extend(result.get("structuredContent").map(text));
    }
    if !words.is_empty() {
        page.items.insert(0, Item { title: tool.to_owned(), url: None, text: words.join("\n") });
    }
    page
}

impl Source for Mcp {
    fn operations(&self) -> Result<Vec<Operation>> {
        let operation = |tool: &Value| Operation {
            name: text(&tool["name"]),
            description: text(&tool["description"]),
            input: tool["inputSchema"].clone(),
        };
        Ok(self.connection()?.tools.iter().map(operation).collect())
    }

    fn fetch(&self, name: &str, input: Value) -> Result<Page> {
        let Connection { version, tools } = self.connection()?;
        let Some(tool) = tools.iter().find(|tool| tool["name"] == name) else {
            return refuse("That tool is not allowed.");
        };
        let call = json!({ "name": name, "arguments": input });
        let result = self.ask("tools/call", call, Some(version), tool)?;
        ensure!(
            result["resultType"] != "input_required",
            "it asks for input that Reflex cannot give"
        );
        let page = page(name, &result);
        match page.items.first() {
            said if result["isError"] == true => {
                refuse(format!("It failed: {}", said.map_or("", |item| &item.text)))
            }
            _ => Ok(page),
        }
    }

    fn test(&self) -> Result<String> {
        let Connection { version, tools } = self.connection()?;
        Ok(format!("{} allowed, over MCP {version}", crate::count(tools.len(), "tool")))
    }
}
