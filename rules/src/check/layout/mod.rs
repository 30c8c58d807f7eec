//! A file's strings, comments and bodies, found in a small part of the time that a parse takes.

mod braces;
mod javascript;
mod python;
mod scanner;

use std::ops::Range;

use ast_grep_language::SupportLang;

use self::scanner::Scanner;

#[derive(Default)]
pub(super) struct Layout {
    /// The strings and comments, in order, without the code that they embed. No parser confirms
    /// these, so there are none if anything in the file could be read in two ways.
    pub prose: Vec<Range<usize>>,
    /// Inner ones first. They are a good guess.
    pub bodies: Vec<Body>,
}

/// A pair of braces, or an indented block from its first token to its last.
pub(super) struct Body {
    pub range: Range<usize>,
    /// The end of the comments after it, which may belong to it.
    pub comments_end: usize,
}

impl Layout {
    /// Empty for a language whose tokens are not known here.
    pub fn of(text: &str, language: SupportLang) -> Self {
        use SupportLang::{Go, Java, JavaScript, Python, Rust, Tsx, TypeScript};
        let mut scanner = Scanner::new(text.as_bytes());
        match language {
            Go | Java | Rust => braces::scan(&mut scanner, language),
            JavaScript | Tsx | TypeScript => javascript::scan(&mut scanner, language != TypeScript),
            Python => python::scan(&mut scanner),
            _ => {}
        }
        scanner.finish()
    }
}

#[cfg(test)]
mod tests {
    use SupportLang::{Go, Java, JavaScript, Python, Rust, TypeScript};

    use super::*;

    fn prose(language: SupportLang, code: &str) -> Vec<&str> {
        Layout::of(code, language).prose.into_iter().map(|range| &code[range]).collect()
    }

    #[test]
    fn strings_and_comments_are_found_without_the_code_in_them() {
        assert_eq!(prose(Go, r#"f(`\`, '"') // a"#), [r"`\`", "'\"'", "// a"]);
        assert_eq!(prose(Java, "f(\"\"\"\n\"a\"\"\") /* /* */"), ["\"\"\"\n\"a\"\"\"", "/* /* */"]);
        assert_eq!(
            prose(Rust, r##"f::<'a>('é', br#""\"#) /* /* */ */"##),
            ["'é'", r##"""\"#"##, "/* /* */ */"]
        );
        assert_eq!(prose(Python, "f(f\"{a['b']}\", r'\\'') # a"), ["'\\''", "# a"]);
        assert_eq!(
            prose(JavaScript, "f(a / b, !/[/']/, `a${{b: 'c'}}d`) / 2"),
            ["/[/']/", "`a${", "'c'", "}d`"]
        );
        assert_eq!(prose(TypeScript, "f(<T>'a')"), ["'a'"]);
    }

    #[test]
    fn nothing_is_prose_in_a_file_that_could_be_read_in_two_ways() {
        for (language, code) in [
            (JavaScript, "x = <p>it's {f()} it's</p>"),
            (JavaScript, "if (a) /'/.test(f(/'/))"),
            (JavaScript, "{}\n/'/.test(f(/'/))"),
            (JavaScript, "import 'a'\n/'/.test(f(/'/))"),
            (JavaScript, "// a\u{2028}f()"),
            (TypeScript, "a! / f('a') / 2"),
            (Python, "f\"{a[\"b\"] + f()}\""),
            (Python, "f\"{'}' + \"b\" + f() + '{'}\""),
            (Python, "a = 'b\nf()"),
            (Java, r#"STR."\{f()}""#),
            (Go, "func f() { g(\"a\")"),
            (Rust, "/* f()"),
        ] {
            assert_eq!(prose(language, code), [""; 0], "{code}");
        }
    }
}
