//! From Slack's markup to the text that its readers see.

use std::collections::HashMap;

use reflex_schema::is_invisible;
use serde_json::Value;

/// People's names, by id.
pub type Names = HashMap<String, String>;

/// The ids of those whom the author names, outside quotes.
pub fn mentions(mrkdwn: &str) -> impl Iterator<Item = &str> {
    let own = mrkdwn.lines().filter(|line| !line.starts_with("&gt;"));
    own.flat_map(|line| line.split("<@").skip(1)).filter_map(|rest| rest.split(['>', '|']).next())
}

/// Mentions of `bot` are left out.
pub fn plain(mrkdwn: &str, names: &Names, bot: &str) -> String {
    let (mut text, mut rest) = (String::new(), mrkdwn);
    while let Some((before, tagged)) = rest.split_once('<')
        && let Some((tag, after)) = tagged.split_once('>')
    {
        (text, rest) = (text + before, after);
        let (target, label) = tag.split_once('|').unwrap_or((tag, ""));
        let or = |other: &str| if label.is_empty() { other } else { label }.to_owned();
        text += &match target.split_at_checked(1) {
            Some(("@", id)) if id == bot => {
                rest = rest.trim_start_matches([' ', '\u{a0}', ',', ':']);
                continue;
            }
            Some(("@", id)) => format!("@{}", names.get(id).cloned().unwrap_or_else(|| or(id))),
            Some(("#", id)) => format!("#{}", or(id)),
            Some(("!", group)) => or(&format!("@{group}")),
            _ if label.is_empty() || target.strip_prefix("https://") == Some(label) => {
                target.to_owned()
            }
            // Slack makes a link of `orders.py`, and of an address.
            _ if ["", "http://", "mailto:", "tel:"].contains(&target.trim_end_matches(label)) => {
                label.to_owned()
            }
            _ => format!("{label} ({target})"),
        };
    }
    let text = (text + rest).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let visible: String = text.chars().filter(|&c| !is_invisible(c)).collect();
    visible.replace('\u{a0}', " ").trim().to_owned()
}

/// The texts in blocks or attachments, where alerts and forwarded messages keep what they say.
pub fn gather(value: &Value, text: &mut String) {
    const SAID: [&str; 7] = ["pretext", "title", "title_link", "text", "value", "url", "from_url"];

    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, text)),
        Value::Object(fields) if value["type"] != "actions" => {
            let is_inline = value["type"] == "text" || value["type"] == "link";
            for (name, field) in fields {
                match field.as_str() {
                    // Rich text is literal, and the result is read as markup.
                    Some(said) if is_inline && SAID.contains(&&**name) => {
                        *text += &said.replace('&', "&amp;").replace('<', "&lt;");
                    }
                    Some(said) if SAID.contains(&&**name) => *text += &format!("{said}\n"),
                    _ => gather(field, text),
                }
            }
            if !is_inline && !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_what_people_read() {
        let names = Names::from([("U1".into(), "Zoë".into())]);
        for (mrkdwn, expected) in [
            ("<@B>, fix <http://orders.py|orders.py>", "fix orders.py"),
            ("ask <@U1> or <@U2> in <#C1|shop> <!here>", "ask @Zoë or @U2 in #shop @here"),
            ("<https://a.b/?c&amp;d|this> <https://a.b>", "this (https://a.b/?c&d) https://a.b"),
            ("<https://a.b/pull/1|a.b/pull/1>", "https://a.b/pull/1"),
            ("a &lt;@B&gt; &amp;lt; b\u{200b}\u{a0}c <>", "a <@B> &lt; b c"),
        ] {
            assert_eq!(plain(mrkdwn, &names, "B"), expected);
        }
        assert_eq!(Vec::from_iter(mentions("&gt; <@B> go\n<@U1|zoe> <@U2>")), ["U1", "U2"]);
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;
    use crate::fuzz::{markup, seeded};

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn what_was_typed_is_what_is_read(typed in markup()) {
            let sent = typed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let seen = typed.replace(is_invisible, "").replace('\u{a0}', " ");
            prop_assert_eq!(plain(&sent, &Names::new(), "U1"), seen.trim());
            prop_assert_eq!(mentions(&sent).count(), 0);
            prop_assert!(!plain(&typed, &Names::new(), "U1").contains(is_invisible));
        }
    }
}
