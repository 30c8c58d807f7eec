//! The tool with which a Build's agent proposes a skill. It takes no model call of its own, so a
//! Build that has nothing to propose is not held up.

use reflex_agent::{Halt, Tool, ToolOutput};
use reflex_schema::{EventBody, SkillText};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bench::Bench;
use crate::bench::reporter::Reporter;

const NAME: &str = "propose_skill";
const DESCRIPTION: &str = include_str!("propose_skill.md");

/// It waits in the Build's checkpoint until the work has been delivered.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Proposed {
    repository: String,
    skill: SkillText,
}

impl From<Proposed> for EventBody {
    fn from(Proposed { repository, skill }: Proposed) -> Self {
        Self::SkillProposed { repository, skill }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Input {
    /// Lower-case letters, digits and hyphens, such as `add-a-migration`.
    name: String,
    /// What it covers and when to read it. Agents choose by this alone.
    description: String,
    /// The instructions, in Markdown. Shorter is better.
    body: String,
    /// Which repository it is for, if there are several.
    repository: Option<String>,
}

pub(crate) fn tool<'a>(
    bench: &'a Bench<'a>,
    reporter: &'a Reporter<'a>,
    keep: impl Fn(Proposed) + 'a,
) -> Box<dyn Tool + 'a> {
    let run = move |input: Input, _: &Halt| {
        reporter.report_call(NAME, &bench.secrets().redact(&input.name), |_| {
            Ok(match check(bench, input) {
                Ok(proposed) => {
                    keep(proposed);
                    let said = "It goes to the maintainers if the work passes its checks";
                    (ToolOutput::success(format!("{said}.")), said.to_owned())
                }
                Err(fault) => (ToolOutput::failure(fault.as_str()), fault),
            })
        })
    };
    Box::new(reflex_agent::tool(NAME, DESCRIPTION.trim_end(), run))
}

fn check(bench: &Bench, input: Input) -> Result<Proposed, String> {
    let Input { name, description, body, repository } = input;
    let place = match bench.places() {
        [only] => only,
        places => (places.iter().find(|it| Some(it.name) == repository.as_deref()))
            .ok_or("Name one of the repositories in `repository`.")?,
    };
    // In this order, since an invisible character inside a secret would hide it.
    let SkillText { name, description, body } = SkillText { name, description, body }.tidied()?;
    let [name, description, body] = [name, description, body].map(|it| bench.secrets().redact(&it));
    let skill = SkillText { name, description, body }.tidied()?;
    Ok(Proposed { repository: place.name.to_owned(), skill })
}
