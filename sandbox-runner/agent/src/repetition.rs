//! Noticing a model that goes round in circles.

use crate::{Conversation, Turn};

/// The longest circle that is noticed, in turns.
const LONGEST: usize = 4;
pub(crate) const WARN_AT: usize = 3;
pub(crate) const STOP_AT: usize = 5;

/// How many times in a row the latest turns have made the same calls and got the same output.
pub(crate) fn laps(conversation: &Conversation) -> usize {
    let working = conversation.turns().rev().take_while(|turn| !turn.outputs.is_empty());
    let turns: Vec<_> = working.take(LONGEST * STOP_AT).collect();
    let laps_of = |length: usize| {
        let pairs = turns.iter().zip(turns.iter().skip(length));
        1 + pairs.take_while(|(later, earlier)| alike(later, earlier)).count() / length
    };
    (1..=LONGEST).map(laps_of).max().unwrap_or(1)
}

fn alike(one: &Turn, other: &Turn) -> bool {
    let calls = one.reply.calls.iter().zip(&other.reply.calls);
    let outputs = one.outputs.iter().zip(&other.outputs);
    one.outputs.len() == other.outputs.len()
        && calls.zip(outputs).all(|((one, other), (first, second))| {
            (&one.name, &one.arguments) == (&other.name, &other.arguments)
                && first.content.images == second.content.images
                && without_timings(&first.content.text).eq(without_timings(&second.content.text))
        })
}

/// A test run reports another duration each time, as in `0.12s` or `31ms`.
fn without_timings(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().filter(|word| {
        let word = word.trim_matches(['(', ')', ',']);
        let number = word.strip_suffix("ms").or(word.strip_suffix('s'));
        number.unwrap_or(word).parse::<f64>().is_err() || number.is_none() && !word.contains('.')
    })
}
