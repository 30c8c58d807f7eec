//! JUnit XML, from pytest or from any configured command.

use anyhow::{Result, ensure};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Places, Report, Status, Test, excerpt};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Any,
    /// With tests named as pytest's command line takes them.
    Pytest,
}

struct Case {
    class: String,
    name: String,
    file: Option<String>,
    status: Status,
    message: String,
    text: String,
}

pub fn read(xml: &str, places: &Places, dialect: Dialect, report: &mut Report) -> Result<()> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut case, mut in_failure, mut is_junit) = (None::<Case>, false, false);
    loop {
        match (reader.read_event()?, &mut case) {
            (Event::Start(tag), open) => match (tag.local_name().as_ref(), open) {
                ("testsuite" | "testsuites", _) => is_junit = true,
                ("testcase", open) => *open = Some(Case::open(&tag)?),
                ("failure" | "error", Some(case)) => {
                    (case.status, in_failure) = (Status::Failed, true);
                    case.message = attribute(&tag, "message")?.unwrap_or_default();
                }
                ("skipped", Some(case)) if case.status == Status::Passed => {
                    case.status = Status::Skipped;
                    case.message = attribute(&tag, "message")?.unwrap_or_default();
                }
                _ => {}
            },
            (Event::End(tag), open) => {
                in_failure = false;
                if let Some(case) = open.take_if(|_| tag.local_name().as_ref() == "testcase") {
                    case.close(places, dialect, report);
                }
            }
            (Event::Text(text), Some(case)) if in_failure => case.text += &text.xml10_content(),
            (Event::CData(text), Some(case)) if in_failure => case.text += &text.xml10_content(),
            (Event::GeneralRef(entity), Some(case)) if in_failure => {
                case.text.extend(entity.resolve_char_ref().ok().flatten());
                case.text.extend(resolve_predefined_entity(&entity.xml10_content()));
            }
            (Event::Eof, _) => break,
            _ => {}
        }
    }
    ensure!(is_junit, "it has no <testsuite>. Have the command write JUnit XML");
    Ok(())
}

impl Case {
    fn open(tag: &BytesStart) -> Result<Self> {
        // GoogleTest marks a disabled test this way alone.
        let disabled = attribute(tag, "status")?.is_some_and(|status| status == "notrun");
        Ok(Self {
            class: attribute(tag, "classname")?.unwrap_or_default(),
            name: attribute(tag, "name")?.unwrap_or_default(),
            file: attribute(tag, "file")?,
            status: if disabled { Status::Skipped } else { Status::Passed },
            message: String::new(),
            text: String::new(),
        })
    }

    fn close(self, places: &Places, dialect: Dialect, report: &mut Report) {
        let output = if self.text.trim().is_empty() { &self.message } else { &self.text };
        let place = self.file.as_deref().map(|file| places.of(file));
        if ["collection failure", "internal error"].contains(&self.message.as_str()) {
            return report.fault(place.as_ref().unwrap_or(&self.name), excerpt(output));
        }
        let module = self.file.as_deref().and_then(|file| file.strip_suffix(".py"));
        let classes = module.and_then(|module| self.class.strip_prefix(&module.replace('/', ".")));
        let prefix = match (classes, &place) {
            (Some(classes), Some(file)) if dialect == Dialect::Pytest => {
                format!("{file}{}::", classes.replace('.', "::"))
            }
            _ if self.class.is_empty() => String::new(),
            _ => format!("{}::", self.class),
        };
        let end = self.name.find(['[', '(']).unwrap_or(self.name.len());
        let (title, parameters) = self.name.split_at(end);
        let test = Test::new(&prefix, title, parameters, self.status);
        report.tests.push(test.at(place).saying(output));
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>> {
    let Some(attribute) = tag.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
}
