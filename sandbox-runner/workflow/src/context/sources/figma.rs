//! Figma: a design as an outline and a picture.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use reflex_agent::Image;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::context::api::{self, Api, refuse};
use crate::context::settings::Variables;
use crate::context::source::{
    Item, Operation, Page, Source, after, each, links, parameter, parse, text,
};

/// Of a picture's longer side. One that a provider refuses would fail every later turn.
const MAX_PIXELS: f64 = 1600.0;
const DESCRIPTION: &str = "Shows a Figma frame as a picture and an outline of its layers. Without \
                           `node`, lists the file's pages and frames.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    api_url: Option<String>,
    token_variable: Option<String>,
}

pub struct Figma {
    api: Api,
}

#[derive(Deserialize, JsonSchema)]
struct Design {
    /// The file's key: what follows `/design/` in its link.
    file: String,
    /// Such as `12:34`.
    node: Option<String>,
}

impl Figma {
    pub fn new(settings: Settings, variables: &Variables) -> Result<Self> {
        let token = variables.secret(&settings.token_variable, "FIGMA_TOKEN")?;
        let url = settings.api_url.as_deref().unwrap_or("https://api.figma.com");
        Ok(Self { api: Api::new(url, &[("x-figma-token", &token)])? })
    }

    fn frame(&self, file: &str, node: &str) -> Result<Page> {
        let found =
            self.api.get(&["v1", "files", file, "nodes"], &[("ids", node), ("depth", "8")])?;
        let frame = &found["nodes"][node]["document"];
        if frame.is_null() {
            return refuse(format!("The file has no node {node}."));
        }
        let title = format!("{}: {}", text(&found["name"]), text(&frame["name"]));
        let mut item = item(title, (file, node), frame);
        let side = |name| frame["absoluteBoundingBox"][name].as_f64().unwrap_or(0.0);
        let scale = (MAX_PIXELS / side("width").max(side("height"))).clamp(0.01, 1.0);
        let picture = self.picture(file, node, scale);
        if let Err(error) = &picture {
            item.text.insert_str(0, &format!("There is no picture: {error:#}.\n"));
        }
        Ok(Page { images: picture.into_iter().collect(), ..item.into() })
    }

    fn picture(&self, file: &str, node: &str, scale: f64) -> Result<Image> {
        let drawn = self.api.get(
            &["v1", "images", file],
            &[("ids", node), ("format", "png"), ("scale", &format!("{scale:.2}"))],
        )?;
        let url = Url::parse(drawn["images"][node].as_str().context("Figma could not draw it")?)?;
        let is_safe = url.scheme() == "https" || url.origin() == self.api.base().origin();
        ensure!(is_safe, "its address is not https");
        // It lies with another company, so the token stays here.
        let bytes = api::body(api::send(api::client(&url)?.get(url))?)?;
        reflex_agent::image(&bytes)?.context("Figma sent something else")
    }
}

fn item(title: String, (file, node): (&str, &str), root: &Value) -> Item {
    let site = Url::parse("https://www.figma.com").expect("it is valid");
    let url = api::link(&site, &["design", file], &[("node-id", &node.replace(':', "-"))]);
    let mut text = String::new();
    _ = outline(&mut text, root, 0);
    Item { title, url: Some(url), text }
}

/// A line for each visible layer, with what it takes to build it.
fn outline(out: &mut String, node: &Value, depth: usize) -> std::fmt::Result {
    if node["visible"] == false {
        return Ok(());
    }
    let [kind, id] = [&node["type"], &node["id"]].map(text);
    write!(out, "{}{kind} {} ({id})", "  ".repeat(depth), node["name"])?;
    let size = &node["absoluteBoundingBox"];
    if let Some((width, height)) = size["width"].as_f64().zip(size["height"].as_f64()) {
        write!(out, " {width:.0}×{height:.0}")?;
    }
    for fill in each(&node["fills"]).filter(|it| it["type"] == "SOLID" && it["visible"] != false) {
        let channel = |name| (fill["color"][name].as_f64().unwrap_or(0.0) * 255.0).round() as u8;
        let [red, green, blue] = ["r", "g", "b"].map(channel);
        write!(out, " #{red:02x}{green:02x}{blue:02x}")?;
    }
    let layout = [
        "layoutMode",
        "itemSpacing",
        "paddingTop",
        "paddingRight",
        "paddingBottom",
        "paddingLeft",
        "cornerRadius",
        "characters",
    ];
    let font = ["fontFamily", "fontSize", "fontWeight"].map(|name| (name, &node["style"][name]));
    for (name, value) in layout.map(|name| (name, &node[name])).into_iter().chain(font) {
        if !value.is_null() {
            write!(out, " {name}={value}")?;
        }
    }
    writeln!(out)?;
    each(&node["children"]).try_for_each(|child| outline(out, child, depth + 1))
}

impl Source for Figma {
    fn operations(&self) -> Result<Vec<Operation>> {
        Ok(vec![Operation::new::<Design>("design", DESCRIPTION)])
    }

    fn named_in(&self, request: &str) -> Vec<(&'static str, Value)> {
        let ours = links(request)
            .filter(|url| matches!(url.domain(), Some("figma.com" | "www.figma.com")));
        let wanted = |url: Url| {
            // A branch is a file of its own.
            let file =
                ["branch", "design", "file", "proto"].iter().find_map(|it| after(&url, it))?;
            Some(("design", json!({ "file": file, "node": parameter(&url, "node-id") })))
        };
        ours.filter_map(wanted).collect()
    }

    fn fetch(&self, _: &str, input: Value) -> Result<Page> {
        let Design { file, node } = parse(input)?;
        if file.is_empty() || !file.chars().all(|c| c.is_ascii_alphanumeric()) {
            return refuse("That is not a file's key.");
        }
        if let Some(node) = node.filter(|node| !node.is_empty()) {
            return self.frame(&file, &node.trim().replace('-', ":"));
        }
        let found = self.api.get(&["v1", "files", &file], &[("depth", "2")])?;
        Ok(item(text(&found["name"]), (&file, ""), &found["document"]).into())
    }

    fn test(&self) -> Result<String> {
        Ok(format!("Signed in as {}", text(&self.api.get(&["v1", "me"], &[])?["handle"])))
    }
}
