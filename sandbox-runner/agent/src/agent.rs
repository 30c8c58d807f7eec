//! The loop: ask the model, run its calls, and go on until it answers.

use std::time::Instant;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::protocol::{Prompt, Stop};
use crate::repetition::{self, STOP_AT, WARN_AT};
use crate::shape::Shape;
use crate::text::{abridged, one_line};
use crate::{
    Activity, Budget, Conversation, Error, Failure, Halt, Message, Model, Reply, Result, Spent,
    Supervisor, Tool, ToolCall, ToolOutput, Turn, Unsupervised,
};

/// How many unusable replies in a row end the work.
const MAX_SETBACKS: u32 = 3;
const MAX_OUTPUT_BYTES: usize = 32 << 10;
const MAX_CALLS: usize = 32;

const CUT_OFF: &str = include_str!("../prompts/cut-off.md");
const BAD_ANSWER: &str = include_str!("../prompts/bad-answer.md");
const REPEATING: &str = include_str!("../prompts/repeating.md");

pub struct Agent<'a> {
    pub model: &'a Model,
    pub instructions: &'a str,
    pub tools: &'a [&'a dyn Tool],
    pub budget: Budget,
    pub supervisor: &'a dyn Supervisor,
}

/// All that another process needs in order to carry on, with this model or another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub conversation: Conversation,
    pub spent: Spent,
}

impl Work {
    pub fn on(task: impl Into<Message>) -> Self {
        let mut work = Self::default();
        work.conversation.say(task);
        work
    }
}

type Reading<T> = std::result::Result<T, String>;

/// Where a turn leaves the work.
enum Step<T> {
    Going,
    Answered(T),
    /// The reply was of no use. The model gets `advice`, and another try.
    Setback {
        failure: Failure,
        detail: String,
        advice: String,
    },
}

impl<'a> Agent<'a> {
    /// An agent with no tools, and the budget from the model's settings.
    pub fn new(model: &'a Model, instructions: &'a str) -> Self {
        Self { model, instructions, tools: &[], budget: model.budget, supervisor: &Unsupervised }
    }

    /// Works until the model answers in words.
    pub fn run(&self, work: &mut Work) -> Result<String> {
        self.until_answered(work, None, |text| Ok(text.to_owned()))
    }

    /// Works until the model answers with a `T` that passes its schema.
    pub fn ask<T: JsonSchema + DeserializeOwned>(&self, work: &mut Work) -> Result<T> {
        let shape = Shape::new(Shape::schema_of::<T>())?;
        self.until_answered(work, Some(&shape), |text| {
            serde_json::from_value(shape.read(text)?).map_err(|fault| fault.to_string())
        })
    }

    fn until_answered<T>(
        &self,
        work: &mut Work,
        answer: Option<&Shape>,
        read: impl Fn(&str) -> Reading<T>,
    ) -> Result<T> {
        let tools: Vec<_> = self.tools.iter().map(|tool| tool.spec()).collect();
        let prompt = Prompt { instructions: self.instructions, tools: &tools, answer };
        let halt = Halt::new(self.supervisor, &self.budget, &work.spent);
        let mut setbacks = 0;
        self.take_follow_ups(work);
        // A runner may have died between saving the answer and using it.
        match work.conversation.last_answer().map(&read) {
            Some(Ok(answer)) => return Ok(answer),
            Some(Err(fault)) => work.conversation.say(BAD_ANSWER.replace("{fault}", &fault)),
            None => {}
        }
        loop {
            halt.check()?;
            if let Some(limit) = self.budget.reached_by(&work.spent) {
                return Err(Error::OverBudget(limit));
            }

            let started = Instant::now();
            let step = self.take_turn(work, &prompt, &halt, &read);
            work.spent.time += started.elapsed();
            if let Ok(Step::Setback { advice, .. }) = &step {
                work.conversation.say(advice.as_str());
            }
            let has_news = self.take_follow_ups(work);
            let saved = self.supervisor.after_turn(work);
            let step = step?;
            saved?;

            match step {
                Step::Answered(answer) if !has_news => return Ok(answer),
                Step::Answered(_) | Step::Going => setbacks = 0,
                Step::Setback { failure, detail, .. } => {
                    setbacks += 1;
                    if setbacks == MAX_SETBACKS {
                        return Err(self.model.failed(failure, &detail));
                    }
                }
            }
        }
    }

    fn take_follow_ups(&self, work: &mut Work) -> bool {
        let messages = self.supervisor.follow_ups();
        let any = !messages.is_empty();
        messages.into_iter().for_each(|message| work.conversation.say(message));
        any
    }

    fn take_turn<T>(
        &self,
        work: &mut Work,
        prompt: &Prompt,
        halt: &Halt,
        read: impl Fn(&str) -> Reading<T>,
    ) -> Result<Step<T>> {
        let bad_answer = |fault: &str| Step::Setback {
            failure: Failure::BadAnswer,
            detail: fault.to_owned(),
            advice: BAD_ANSWER.replace("{fault}", fault),
        };
        let (reply, stop, spent) = self.model.reply(prompt, &work.conversation, halt)?;
        work.spent += spent;
        match stop {
            Stop::Refused(reason) => Err(self.model.failed(Failure::Refused, &reason)),
            Stop::ContextFull(_) if work.conversation.shorten() => {
                self.supervisor.hear(Activity::Shortened);
                Ok(Step::Going)
            }
            Stop::ContextFull(detail) => Err(self.model.failed(Failure::ContextFull, &detail)),
            // Half a call must not run, so the whole reply is dropped.
            Stop::CutOff => Ok(Step::Setback {
                failure: Failure::CutOff,
                detail: format!("{MAX_SETBACKS} replies in a row were cut off"),
                advice: CUT_OFF.to_owned(),
            }),
            Stop::Garbled => Ok(bad_answer("it did not follow the schema")),
            _ if !reply.calls.is_empty() => self.run_calls(work, reply, halt).map(|()| Step::Going),
            _ if reply.text.trim().is_empty() => Ok(bad_answer("it was empty")),
            Stop::Paused | Stop::Finished => {
                let answer = (stop == Stop::Finished).then(|| read(&reply.text));
                work.conversation.push(Turn { reply, outputs: Vec::new() });
                Ok(match answer {
                    None => Step::Going,
                    Some(Ok(answer)) => Step::Answered(answer),
                    Some(Err(fault)) => bad_answer(&fault),
                })
            }
        }
    }

    /// Every call gets an output, even if the work ends part of the way through.
    fn run_calls(&self, work: &mut Work, reply: Reply, halt: &Halt) -> Result<()> {
        let mut outputs = Vec::new();
        reply.calls.iter().for_each(|call| self.supervisor.hear(Activity::Calling(call)));
        let calls: Vec<_> =
            reply.calls.iter().take(MAX_CALLS).map(|call| self.begin(call)).collect();
        let ran: Result<()> = calls.into_iter().try_for_each(|call| {
            halt.check()?;
            let mut output = match call {
                // A tool that stops for `halt` passes its error on.
                Ok((tool, input)) => {
                    tool.call(input, halt).map_err(|e| e.downcast().unwrap_or_else(Error::Host))?
                }
                Err(fault) => ToolOutput::failure(fault),
            };
            output.content.text = abridged(&output.content.text, MAX_OUTPUT_BYTES).into_owned();
            outputs.push(output);
            Ok(())
        });
        let unanswered = match ran {
            Ok(()) => format!("Not run: one reply can make {MAX_CALLS} calls."),
            Err(_) => "The work was interrupted before this call finished.".to_owned(),
        };
        outputs.resize(reply.calls.len(), ToolOutput::failure(unanswered));
        let last_tool = reply.calls.last().map(|call| call.name.clone()).unwrap_or_default();
        work.conversation.push(Turn { reply, outputs });
        ran?;

        match repetition::laps(&work.conversation) {
            WARN_AT => work.conversation.say(REPEATING),
            STOP_AT.. => {
                let detail = format!("it called {last_tool} {STOP_AT} times to the same effect");
                return Err(self.model.failed(Failure::Repeating, &detail));
            }
            _ => {}
        }
        Ok(())
    }

    fn begin(&self, call: &ToolCall) -> Reading<(&'a dyn Tool, serde_json::Value)> {
        let Some(&tool) = self.tools.iter().find(|tool| tool.spec().name == call.name) else {
            return Err(format!("There is no tool named {}.", one_line(&call.name, 64)));
        };
        let input = tool.spec().input.read(&call.arguments);
        let input = input.map_err(|fault| format!("The input is not valid: {fault}"))?;
        tool.begin(&input);
        Ok((tool, input))
    }
}
