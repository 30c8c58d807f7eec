use std::cell::{Cell, RefCell};
use std::time::Duration;

use reflex_agent::{Activity, Limit, Message, Supervisor};

use super::*;
use crate::scripted::MODELS;

#[derive(Default)]
struct Person {
    cancels_on_text: bool,
    cancelled: Cell<bool>,
    /// Said once this many turns are saved.
    follow_up: Cell<Option<(usize, &'static str)>>,
    read: RefCell<String>,
    checkpoints: RefCell<Vec<Work>>,
}

impl Supervisor for Person {
    fn is_cancelled(&self) -> bool {
        self.cancelled.get()
    }

    fn follow_ups(&self) -> Vec<Message> {
        let due = self.follow_up.get().filter(|(turn, _)| *turn == self.checkpoints.borrow().len());
        due.and_then(|_| self.follow_up.take()).map(|(_, text)| text.into()).into_iter().collect()
    }

    fn hear(&self, activity: Activity) {
        if let Activity::Text(text) = activity {
            self.read.borrow_mut().push_str(text);
            self.cancelled.set(self.cancels_on_text);
        }
    }

    fn after_turn(&self, work: &Work) -> anyhow::Result<()> {
        self.checkpoints.borrow_mut().push(work.clone());
        Ok(())
    }
}

fn supervised(model: &Model, person: &Person, tool: &dyn Tool) -> Result<String, Error> {
    let agent = Agent { tools: &[tool], supervisor: person, ..Agent::new(model, INSTRUCTIONS) };
    agent.run(&mut Work::on("The task"))
}

#[test]
fn a_follow_up_during_the_last_turn_is_answered_too() {
    for name in MODELS {
        let (script, model) = scripted(name, [calls_echo("a"), says("Done."), says("That too.")]);
        let person = Person { follow_up: Some((1, "Also this")).into(), ..Person::default() };
        assert_eq!(supervised(&model, &person, &echo()).unwrap(), "That too.");
        assert_eq!(*person.read.borrow(), "Done.That too.");
        assert!(mentions(&script.requests()[2], "Also this"));
        let checkpoints = person.checkpoints.borrow();
        assert_eq!(checkpoints.iter().map(|it| it.spent.turns).collect::<Vec<_>>(), [1, 2, 3]);
    }
}

#[test]
fn cancelling_hangs_up_on_the_provider() {
    let (script, model) = scripted(MODELS[0], [json!({ "say": "Let me see", "then": "hang" })]);
    let person = Person { cancels_on_text: true, ..Person::default() };
    assert!(matches!(supervised(&model, &person, &echo()), Err(Error::Cancelled)));
    let hung_up = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        script.seen()["waiting"] == 0
    });
    assert!(hung_up);
}

#[test]
fn work_that_stops_between_calls_can_be_resumed() {
    let call = json!({ "name": "echo", "input": { "text": "a" } });
    for name in MODELS {
        let (script, model) = scripted(name, [json!({ "calls": [call, call] }), says("Done")]);
        let person = Person::default();
        let cancelling = tool("echo", "", |_: Echo, halt| {
            person.cancelled.set(true);
            halt.check()?;
            Ok(ToolOutput::success("Ran"))
        });
        assert!(matches!(supervised(&model, &person, &cancelling), Err(Error::Cancelled)));
        let mut work = person.checkpoints.borrow_mut().pop().unwrap();
        assert!(outputs(&work).iter().all(|output| output.contains("interrupted")));
        Agent { tools: &[&echo()], ..Agent::new(&model, INSTRUCTIONS) }.run(&mut work).unwrap();
        assert_eq!(script.requests().len(), 2);
    }
}

#[test]
fn work_that_was_answered_is_not_asked_again() {
    let (script, model) = scripted(MODELS[1], [says("Done")]);
    let (_, mut work) = run(&model);
    assert_eq!(Agent::new(&model, INSTRUCTIONS).run(&mut work).unwrap(), "Done");
    assert_eq!(script.requests().len(), 1);
}

#[test]
fn a_tool_that_breaks_ends_the_work() {
    let (_, model) = scripted(MODELS[0], [calls_echo("a")]);
    let broken = tool("echo", "", |_: Echo, _| anyhow::bail!("the sandbox is gone"));
    let error = supervised(&model, &Person::default(), &broken).unwrap_err();
    assert_eq!(error.to_string(), "the sandbox is gone");
}

#[test]
fn bad_calls_go_back_to_the_model() {
    for name in MODELS {
        let calls = json!({ "calls": [
            { "name": "delete", "input": {} },
            { "name": "echo", "input": "{\"text\": " },
            { "name": "echo", "input": { "text": 1 } },
            { "name": "echo", "input": { "text": "a", "times": 0 } },
            { "name": "echo", "input": { "text": "é", "times": 1_000_000 } },
        ]});
        let (script, model) = scripted(name, [calls, says("Done")]);
        let (_, work) = run(&model);
        let outputs = outputs(&work);
        for (output, expected) in
            outputs.iter().zip(["no tool", "not JSON", "/text", "", "left out"])
        {
            assert!(output.contains(expected) && output.len() < 33_000, "{name}: {output}");
        }
        assert_eq!((outputs.len(), script.requests().len()), (5, 2));
    }
}

#[test]
fn each_budget_binds() {
    let priced = "models.'local/small'.price = { input = 1000, output = 0 }\n";
    for (settings, limit, turns) in [
        ("budget.turns = 4".to_owned(), Limit::Turns(4), 4),
        ("budget = { tokens = 500, usd = 0.001 }".to_owned(), Limit::Tokens(500), 3),
        (format!("{priced}budget.usd = 2"), Limit::Usd(2.0), 2),
    ] {
        let script = Scripted::new((0..9).map(|number| calls_echo(&number.to_string())));
        let model = model_from(&(script.settings("local/small") + &settings));
        let (result, mut work) = run(&model);
        assert!(matches!(result, Err(Error::OverBudget(it)) if it == limit), "{result:?}");
        assert!(Agent::new(&model, INSTRUCTIONS).run(&mut work).is_err());
        assert_eq!(script.requests().len(), turns);
    }
}

#[test]
fn time_runs_out_in_the_middle_of_a_reply() {
    let script = Scripted::new([json!({ "say": "Well", "then": "hang" })]);
    let (result, work) = run(&model_from(&(script.settings(MODELS[1]) + "budget.seconds = 1")));
    let message = result.unwrap_err().to_string();
    assert!(message.contains("budget of 1 s") && message.contains("`seconds`"), "{message}");
    assert!(!work.spent.time.is_zero());
}

#[test]
fn a_model_that_circles_is_warned_and_then_stopped() {
    let runs = Cell::new(0);
    let tests = tool("echo", "", |_: Echo, _| {
        runs.set(runs.get() + 1);
        Ok(ToolOutput::failure(format!("1 failed in 0.{}s", runs.get())))
    });
    for circle in [&["a"][..], &["edit", "test"]] {
        let (script, model) =
            scripted(MODELS[1], circle.iter().cycle().take(30).map(|it| calls_echo(it)));
        assert_eq!(failure(&supervised(&model, &Person::default(), &tests)), Failure::Repeating);
        let requests = script.requests();
        assert_eq!(requests.len(), 5 * circle.len());
        let warned = requests.iter().position(|request| mentions(request, "three times"));
        assert_eq!(warned, Some(3 * circle.len()));
    }
}

#[test]
fn the_same_call_with_new_results_is_progress() {
    let left = Cell::new(9);
    let tests = tool("echo", "", |_: Echo, _| {
        Ok(ToolOutput::success(format!("{} failed", left.replace(left.get() - 1))))
    });
    let (_, model) =
        scripted(MODELS[0], vec![calls_echo("a"); 8].into_iter().chain([says("Done")]));
    assert_eq!(supervised(&model, &Person::default(), &tests).unwrap(), "Done");
}
