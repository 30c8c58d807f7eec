//! Reflex's hooks in an agent's JSON settings. The rest of the file stays as it was written.

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::json;

use super::splice::Members;

/// Each of the agents' events, with the argument of `reflex hook` that answers it.
const HOOKS: [(&str, &str); 2] = [("UserPromptSubmit", "prompt"), ("Stop", "stop")];

/// Without the binary it does nothing. It never exits with 2, which would block the agent,
/// even if `reflex` turns out to be another program of that name.
fn command(argument: &str) -> String {
    format!("command -v reflex >/dev/null || exit 0; reflex hook {argument} || exit 1")
}

pub fn with_hooks(text: &str) -> Result<String> {
    let (mark, json) = split_byte_order_mark(text);
    let mut json = if json.trim().is_empty() { "{}\n" } else { json }.to_owned();
    for (event, argument) in HOOKS {
        json = with_hook(&json, event, argument)?;
    }
    Ok(format!("{mark}{json}"))
}

/// `None` if the hooks were all that the file held.
pub fn without_hooks(text: &str) -> Result<Option<String>> {
    let (mark, json) = split_byte_order_mark(text);
    let mut json = json.to_owned();
    for (event, argument) in HOOKS.into_iter().filter(|_| text.contains("reflex hook")) {
        while let Some((at, holders)) = own_handler(&parse(&json)?, event, argument) {
            // What held nothing but this handler goes with it.
            match holders.iter().find(|holder| holder.count() > 1) {
                Some(holder) => json = holder.remove(&json, at),
                None => return Ok(None),
            }
        }
    }
    Ok(Some(format!("{mark}{json}")))
}

fn split_byte_order_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}

fn parse(json: &str) -> Result<Object<'_>> {
    // Agents pass over a file that is not strict JSON, so hooks in it would never run.
    serde_json::from_str::<serde_json::Value>(json).context("it is not valid JSON")?;
    match parse_to_ast(json, &CollectOptions::default(), &ParseOptions::default())?.value {
        Some(Value::Object(settings)) => Ok(settings),
        _ => bail!("it is not a JSON object"),
    }
}

fn with_hook(json: &str, event: &str, argument: &str) -> Result<String> {
    let group = json!({ "hooks": [{ "type": "command", "command": command(argument) }] });
    let settings = parse(json)?;
    let Some(hooks) = member(&settings, "hooks")? else {
        return Ok(Members::from(&settings).append(
            json,
            Some("hooks"),
            &json!({ event: [group] }),
        ));
    };
    let hooks = hooks.as_object().context("`hooks` is not an object")?;
    let Some(groups) = member(hooks, event)? else {
        return Ok(Members::from(hooks).append(json, Some(event), &json!([group])));
    };
    let groups = groups.as_array().with_context(|| format!("`hooks.{event}` is not a list"))?;
    let call = format!("reflex hook {argument}");
    if commands(groups).any(|(_, _, command)| command.contains(&call)) {
        return Ok(json.to_owned());
    }
    Ok(Members::from(groups).append(json, None, &group))
}

fn member<'a>(object: &'a Object<'a>, name: &str) -> Result<Option<&'a Value<'a>>> {
    let mut found = object.properties.iter().filter(|property| property.name.as_str() == name);
    let first = found.next();
    // Agents read the last of two keys with one name, and an edit would go to the first.
    ensure!(found.next().is_none(), "it has `{name}` twice");
    Ok(first.map(|property| &property.value))
}

/// Where a handler that Reflex wrote starts, and what holds it, from the inside out.
fn own_handler(settings: &Object, event: &str, argument: &str) -> Option<(usize, [Members; 4])> {
    let hooks = settings.get_object("hooks")?;
    let groups = hooks.get_array(event)?;
    // A command that someone extended is theirs.
    let (handlers, at, _) = commands(groups).find(|(_, _, found)| *found == command(argument))?;
    Some((at, [handlers.into(), groups.into(), hooks.into(), settings.into()]))
}

/// Each handler's command, after the list that holds the handler and where the handler starts.
fn commands<'a>(groups: &'a Array<'a>) -> impl Iterator<Item = (&'a Array<'a>, usize, &'a str)> {
    let lists = groups.elements.iter().filter_map(|group| group.as_object()?.get_array("hooks"));
    lists.flat_map(|handlers| {
        handlers.elements.iter().filter_map(Value::as_object).filter_map(move |handler| {
            Some((handlers, handler.range.start, &*handler.get_string("command")?.value))
        })
    })
}
