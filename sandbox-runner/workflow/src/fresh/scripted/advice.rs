//! What the script makes of a repository's memory: pairs of code to avoid and code to prefer.

use regex::{Captures, Regex};

/// In the order in which they were read. The first that bears on a habit counts.
#[derive(Default)]
pub struct Advice(Vec<Swap>);

pub struct Swap {
    avoid: String,
    /// Empty if the advice names no code.
    prefer: String,
}

impl Advice {
    /// Lines such as "Use `a` instead of `b`".
    pub fn read_statements(&mut self, text: &str) {
        let span = |text: &str| text.split('`').nth(1).unwrap_or_default().to_owned();
        let halves = text.lines().filter_map(|line| line.split_once(" instead of "));
        self.0.extend(
            halves.map(|(prefer, avoid)| Swap { avoid: span(avoid), prefer: span(prefer) }),
        );
    }

    /// The first line of a page's first example of each kind, for a rule that is in other words.
    pub fn read_examples(&mut self, page: &str) {
        let example = |heading: &str| {
            let code = page.split_once(heading)?.1.split_once("```")?.1.lines().nth(1)?.trim();
            Some(code.trim_start_matches("with ").trim_end_matches(':').to_owned())
        };
        let prefer = example("\n## Prefer\n").unwrap_or_default();
        self.0.extend(example("\n## Avoid\n").map(|avoid| Swap { avoid, prefer }));
    }

    pub fn is_against(&self, habit: &str) -> bool {
        self.0.iter().any(|swap| swap.avoid.contains(habit))
    }

    /// What to write in the place of a call of `function`.
    pub fn for_call(&self, function: &str) -> Option<&Swap> {
        self.0.iter().find(|swap| callee(&swap.avoid) == function && !swap.prefer.is_empty())
    }
}

impl Swap {
    /// The preferred code, with `own` arguments where the avoided call's reappear in it.
    pub fn with(&self, own: &[&str]) -> String {
        let theirs = arguments(&self.avoid);
        let is_reused = |argument: &&str| !argument.is_empty() && self.prefer.contains(argument);
        if theirs.len() != own.len() || !theirs.iter().all(is_reused) {
            return format!("{}({})", callee(&self.prefer), own.join(", "));
        }
        let mut longest_first = theirs.clone();
        longest_first.sort_by_key(|argument| std::cmp::Reverse(argument.len()));
        let choices: Vec<_> = longest_first.into_iter().map(regex::escape).collect();
        let whole = format!(r"\b{{start-half}}(?:{})\b{{end-half}}", choices.join("|"));
        let Ok(pattern) = Regex::new(&whole) else { return self.prefer.clone() };
        let swapped = pattern.replace_all(&self.prefer, |found: &Captures| {
            theirs.iter().position(|it| *it == &found[0]).map_or("", |position| own[position])
        });
        swapped.into_owned()
    }

    pub fn function(&self) -> &str {
        callee(&self.prefer)
    }
}

fn callee(call: &str) -> &str {
    call.split('(').next().unwrap_or(call)
}

fn arguments(call: &str) -> Vec<&str> {
    let inside = call.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    let mut depth = 0;
    let is_separator = move |c: char| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        c == ',' && depth == 0
    };
    inside.unwrap_or_default().split(is_separator).map(str::trim).collect()
}
