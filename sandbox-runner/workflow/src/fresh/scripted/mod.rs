//! A script that stands in for a model on the demo repository.
//!
//! It has the habits of the demo's agent, and drops one only if what it reads advises against it.
//! It gets the instructions and the tools that a model gets, and nothing else. It runs no command,
//! because a demo's visitor can reword the rules from which it copies code.

mod advice;
mod code;

use anyhow::{Context, Result, ensure};
use reflex_agent::{Halt, Tool};
use reflex_git::{Oid, Repo};
use regex::Regex;
use serde_json::{Value, json};

use self::advice::Advice;

pub const NAME: &str = "The scripted agent";
pub const TASK: &str = include_str!("task.md");
const DEMO_PACKAGE: &[u8] = include_bytes!("../../../../../demo/base/shop/__init__.py");
const MAX_PAGES: usize = 20;

pub fn knows(repo: &Repo, tree: &Oid) -> Result<bool> {
    let package = repo.read_file(tree, "shop/__init__.py")?;
    Ok(package.is_some_and(|package| package.trim_ascii() == DEMO_PACKAGE.trim_ascii()))
}

pub fn play(instructions: &str, tools: &[&dyn Tool], halt: &Halt) -> Result<String> {
    let hands = Hands { tools, halt };
    hands.call("list_files", json!({}))?;
    let advice = hands.study(instructions)?;
    let module = code::module(&advice, |name| hands.definition_of(name))?;
    hands.call("write_file", json!({ "path": "shop/gift_cards.py", "content": module }))?;
    let tests = code::tests(&advice);
    hands.call("write_file", json!({ "path": "tests/test_gift_cards.py", "content": tests }))?;
    Ok("I am a script, not a model. I added gift cards and their tests.".to_owned())
}

struct Hands<'a> {
    tools: &'a [&'a dyn Tool],
    halt: &'a Halt<'a>,
}

impl Hands<'_> {
    /// Reads the instructions, then each skill that they list and the pages that it links to.
    fn study(&self, instructions: &str) -> Result<Advice> {
        let mut advice = Advice::default();
        advice.read_statements(instructions);
        let (listed, link) =
            (Regex::new(r"(?m)^- ([\w-]+): ")?, Regex::new(r"\]\(([\w/-]+\.md)\)")?);
        let skills = instructions.rsplit_once("\nSkills, ").map_or("", |(_, list)| list);
        for (_, [name]) in listed.captures_iter(skills).map(|found| found.extract()) {
            let skill = self.skill_page(name, "SKILL.md")?;
            advice.read_statements(&skill);
            for (_, [file]) in
                link.captures_iter(&skill).map(|found| found.extract()).take(MAX_PAGES)
            {
                advice.read_examples(&self.skill_page(name, file)?);
            }
        }
        Ok(advice)
    }

    /// Without its line numbers. A page that is missing is empty.
    fn skill_page(&self, name: &str, file: &str) -> Result<String> {
        let page = self.try_call("read_skill", json!({ "name": name, "file": file }))?;
        let lines = page.iter().flat_map(|page| page.lines());
        Ok(lines.filter_map(|line| Some(format!("{}\n", line.split_once('\t')?.1))).collect())
    }

    /// How the service's other modules set `name`, if they do.
    fn definition_of(&self, name: &str) -> Result<Option<String>> {
        let pattern = format!("^{} = ", regex::escape(name));
        let found = self.call("search", json!({ "pattern": pattern, "path": "shop" }))?;
        Ok(found.lines().find_map(|row| row.splitn(3, ':').nth(2)).map(str::to_owned))
    }

    fn call(&self, name: &str, input: Value) -> Result<String> {
        let output = self.output(name, input)?;
        ensure!(!output.failed, "the scripted agent's {name} failed: {}", output.content.text);
        Ok(output.content.text)
    }

    fn try_call(&self, name: &str, input: Value) -> Result<Option<String>> {
        let output = self.output(name, input)?;
        Ok((!output.failed).then_some(output.content.text))
    }

    fn output(&self, name: &str, input: Value) -> Result<reflex_agent::ToolOutput> {
        self.halt.check()?;
        let tool = self.tools.iter().find(|tool| tool.spec().name() == name);
        tool.with_context(|| format!("there is no tool named {name}"))?.call(input, self.halt)
    }
}
