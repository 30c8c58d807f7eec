//! Putting text from people and models into Markdown, so that it stays text.

pub use reflex_schema::one_line;

/// One line in which only code spans are markup. Claude Code would read `@path` as an import.
pub fn as_text(text: &str) -> String {
    let line = one_line(text);
    let (mut rest, mut escaped) = (line.as_str(), String::new());
    while let Some(next) = rest.chars().next() {
        if let Some(length) = code_span_length(rest) {
            escaped += &rest[..length];
            rest = &rest[length..];
            continue;
        }
        if "\\`<[@*".contains(next) || (escaped.is_empty() && "#>-+~".contains(next)) {
            escaped.push('\\');
        }
        escaped.push(next);
        rest = &rest[next.len_utf8()..];
    }
    escaped
}

/// The length of the code span that `text` starts with.
fn code_span_length(text: &str) -> Option<usize> {
    let run = |at: usize| text[at..].bytes().take_while(|&byte| byte == b'`').count();
    let opening = Some(run(0)).filter(|&length| length > 0)?;
    let mut at = opening;
    loop {
        at += text[at..].find('`')?;
        let closing = run(at);
        at += closing;
        if closing == opening {
            return Some(at);
        }
    }
}

pub fn code_span(text: &str) -> String {
    let fence = fence_for(text, 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", one_line(text))
}

pub fn fenced(code: &str, language: &str) -> String {
    if code.trim().is_empty() {
        return String::new();
    }
    let fence = fence_for(code, 3);
    format!("\n{fence}{language}\n{}\n{fence}\n", code.trim_end())
}

fn fence_for(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(shortest.max(longest_run + 1))
}
