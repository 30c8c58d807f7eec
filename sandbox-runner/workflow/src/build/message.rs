//! An agent's answer as a commit message.

use std::sync::LazyLock;

use reflex_agent::one_line;
use reflex_schema::keep_issues_open;
use regex::Regex;

const SUBJECT_CHARS: usize = 100;
const BODY_BYTES: usize = 8 << 10;

/// Words that git, CI services or forges would act on, each with a form that they pass over.
static COMMANDS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (r"[\[*]+((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions|azp)[ _-]skip)[\]*]+", "($1)"),
        (r"^(?:[\w-]+-by|Reflex-\w+|skip-checks):|^---", "> $0"),
        (r"-+ >8 -+", "(cut)"),
    ]
    .map(|(words, plain)| (Regex::new(&format!("(?im-u:{words})")).expect("it is valid"), plain))
});

/// `answer` as a subject and a body, with nothing in it that commands git, a forge or a terminal.
pub(super) fn commit_message(answer: &str) -> String {
    let answer = answer.replace(|c: char| c.is_control() && !"\n\t".contains(c), "");
    let answer = COMMANDS.iter().fold(keep_issues_open(&answer), |text, (words, plain)| {
        words.replace_all(&text, *plain).into_owned()
    });
    let answer = answer.trim();
    let unfenced = answer.strip_suffix("```").filter(|_| answer.starts_with("```"));
    let answer = unfenced.and_then(|text| text.split_once('\n')).map_or(answer, |it| it.1.trim());
    let (first, rest) = answer.split_once('\n').unwrap_or((answer, ""));
    let subject = one_line(first.trim_start_matches(['#', ' ']), SUBJECT_CHARS);
    // A first line that is too long for a subject is kept whole in the body.
    let body = if first.chars().count() > SUBJECT_CHARS { answer } else { rest.trim() };
    let subject = if subject.is_empty() { "Make the requested change" } else { &subject };
    format!("{subject}\n\n{}", &body[..body.floor_char_boundary(BODY_BYTES)]).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::commit_message;

    #[test]
    fn any_answer_becomes_a_subject_and_a_body() {
        let long = "word ".repeat(30);
        for (answer, message) in [
            ("Add refunds", "Add refunds".to_owned()),
            ("\r\n## Add refunds\r\nThey restock.\r\n", "Add refunds\n\nThey restock.".to_owned()),
            ("```text\nAdd refunds\n\nWhy.\n```", "Add refunds\n\nWhy.".to_owned()),
            ("Add\0 \u{1b}[2Jrefunds", "Add [2Jrefunds".to_owned()),
            ("Add it [skip ci]\nFixes #12", "Add it (skip ci)\n\nFixes the issue #12".to_owned()),
            (
                "Add\nSigned-off-by: x\nReflex-Draft: no",
                "Add\n\n> Signed-off-by: x\n> Reflex-Draft: no".to_owned(),
            ),
            ("Add\n---\n# ---- >8 ----", "Add\n\n> ---\n# (cut)".to_owned()),
            ("#", "Make the requested change".to_owned()),
            (&long, format!("{}\n\n{}", long[..100].trim(), long.trim())),
        ] {
            assert_eq!(commit_message(answer), message);
        }
    }
}
