//! The two files that the script writes, by habit or as advised.

use anyhow::Result;

use super::advice::Advice;

/// `definition_of` finds the line with which other modules set a name.
pub fn module(
    advice: &Advice,
    definition_of: impl Fn(&str) -> Result<Option<String>>,
) -> Result<String> {
    let swap = advice.for_call("print");
    let function = swap.map_or("print", |swap| swap.function());
    let mut spent = format!(r#"{function}(f"Spent {{amount}} from gift card {{card.code}}")"#);
    let mut used_up = format!(r#"{function}(f"Gift card {{card.code}} is used up")"#);
    let mut set_up = String::new();
    if let Some((owner, _)) = function.split_once('.') {
        set_up = format!("\nimport {owner}\n");
        if let Some(definition) = definition_of(owner)? {
            let library = definition.split(['=', '.']).nth(1).unwrap_or_default().trim();
            set_up = format!("\nimport {library}\n\n{definition}\n");
            spent = format!(r#"{function}("gift_card_spent", code=card.code, amount=amount)"#);
            used_up = format!(r#"{function}("gift_card_used_up", code=card.code)"#);
        }
    }
    Ok(format!(
        r#""""Gift cards."""

from dataclasses import dataclass
{set_up}

class CardRefused(Exception):
    pass


@dataclass
class GiftCard:
    code: str
    balance: int


def spend(card: GiftCard, amount: int) -> int:
    """Pay with a card, and return what is left on it."""
    if not 0 < amount <= card.balance:
        raise CardRefused(f"cannot spend {{amount}} from gift card {{card.code}}")
    card.balance -= amount
    {spent}
    if card.balance == 0:
        {used_up}
    return card.balance
"#
    ))
}

pub fn tests(advice: &Advice) -> String {
    let in_class = !advice.is_against("unittest.TestCase");
    // A plain function has no `self`, whatever the advice on these calls.
    let call = |habit: &str, arguments: &[&str], plain: String| match advice.for_call(habit) {
        Some(swap) => swap.with(arguments),
        None if in_class => format!("{habit}({})", arguments.join(", ")),
        None => plain,
    };
    let spend = |amount: u32| format!(r#"spend(GiftCard("A1", 2000), {amount})"#);
    let leaves = |amount: u32, left: &str| {
        call(
            "self.assertEqual",
            &[&spend(amount), left],
            format!("assert {} == {left}", spend(amount)),
        )
    };
    let raises = call("self.assertRaises", &["CardRefused"], "pytest.raises(CardRefused)".into());
    let refuses = |amount: u32| format!("with {raises}:\n    {}", spend(amount));
    let cases = [
        ("spending_leaves_the_rest", leaves(500, "1500")),
        ("card_can_be_used_up", leaves(2000, "0")),
        ("card_cannot_be_overdrawn", refuses(2001)),
        ("amount_must_be_positive", refuses(0)),
    ];

    let receiver = if in_class { "self" } else { "" };
    let functions =
        cases.map(|(name, body)| format!("def test_{name}({receiver}):\n{}", indented(&body)));
    let body = match in_class {
        true => {
            format!("class GiftCardTests(unittest.TestCase):\n{}", indented(&functions.join("\n")))
        }
        false => functions.join("\n\n"),
    };
    let used =
        ["unittest", "pytest"].into_iter().filter(|module| body.contains(&format!("{module}.")));
    let imports: String = used.map(|module| format!("import {module}\n\n")).collect();
    format!("{imports}from shop.gift_cards import CardRefused, GiftCard, spend\n\n\n{body}")
}

fn indented(code: &str) -> String {
    code.lines()
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}
