use super::*;
use crate::scripted::MODELS;

#[test]
fn what_may_pass_is_retried_and_runs_nothing_twice() {
    let broken =
        |then| json!({ "calls": calls_echo("lost")["calls"], "say": "Lost", "then": then });
    for name in MODELS {
        let steps = [
            json!({ "error": "throttled" }),
            broken("break"),
            calls_echo("a"),
            json!({ "error": "overloaded" }),
            broken("error"),
            says("Done"),
        ];
        let (script, model) = scripted(name, steps);
        let (answer, work) = run(&model);
        assert_eq!(answer.unwrap(), "Done");
        assert_eq!(outputs(&work), ["<a>"]);
        assert_eq!(script.requests().len(), 6);
    }
}

#[test]
fn each_failure_is_reported_as_what_it_is() {
    let cut_off = json!({ "calls": [{ "name": "echo", "input": "{\"te" }], "stop": "cut_off" });
    let raw = |raw: Value| json!({ "raw": raw });
    for name in MODELS {
        for (step, requests, expected) in [
            (json!({ "error": "billing" }), 1, Failure::Billing),
            (json!({ "error": "overloaded" }), 3, Failure::Unavailable),
            (json!({ "error": "throttled", "retryAfter": 3600 }), 1, Failure::Unavailable),
            (
                json!({ "error": "throttled", "retryAfter": "Fri, 01 Jan 2100 00:00:00 GMT" }),
                1,
                Failure::Unavailable,
            ),
            (json!({ "error": "context" }), 1, Failure::ContextFull),
            (json!({ "say": "I cannot.", "stop": "refusal" }), 1, Failure::Refused),
            (cut_off.clone(), 3, Failure::CutOff),
            (says(" "), 3, Failure::BadAnswer),
            (raw(json!({ "headers": {}, "body": "<html>" })), 1, Failure::Unreadable),
            (raw(json!({ "body": "data: {oops\n\n" })), 1, Failure::Unreadable),
            (raw(json!({ "body": "data: 1234567890", "times": 600_000 })), 1, Failure::Unreadable),
            (
                raw(json!({ "status": 404, "body": "x\u{1b}\n", "times": 99_999 })),
                1,
                Failure::Rejected,
            ),
        ] {
            let (script, model) = scripted(name, vec![step.clone(); 4]);
            let (result, work) = run(&model);
            assert_eq!(failure(&result), expected, "{name} on {step}");
            assert_eq!(script.requests().len(), requests, "{name} on {step}");
            assert_eq!(work.conversation.turns().count(), 0);
            let message = result.unwrap_err().to_string();
            assert!(message.starts_with(name) && message.len() < 800, "{message}");
            assert!(!message.contains(char::is_control), "{message}");
        }
    }
}

#[test]
fn a_key_is_in_no_error_even_if_the_provider_repeats_it() {
    for name in MODELS {
        let script = Scripted::new([]);
        let key = |name: &str| KEY_VARIABLES.contains(&name).then(|| "sk-wrong\n".to_owned());
        let settings = Settings::parse(&script.settings(name), "", key).unwrap();
        let model = settings.model(SessionKind::Learn, Phase::Generalize).unwrap().unwrap();
        let (result, _) = run(&model);
        assert_eq!(failure(&result), Failure::Unauthorized);
        let shown = format!("{0} {0:?}", result.unwrap_err());
        assert!(shown.contains("[key]") && !shown.contains("sk-wrong"), "{shown}");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Scripted::new([says("Done")]);
    let headers = json!({ "location": format!("{}/v1/messages", elsewhere.url()) });
    let (_, model) = scripted(MODELS[1], [json!({ "raw": { "status": 307, "headers": headers } })]);
    assert_eq!(failure(&run(&model).0), Failure::Rejected);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_silent_server_is_given_up_on() {
    let script = Scripted::new([json!({ "say": "Well", "then": "hang" })]);
    let settings =
        script.settings(MODELS[0]).replace("retries = 2", "retries = 0, silence_seconds = 1");
    assert_eq!(failure(&run(&model_from(&settings)).0), Failure::Unavailable);
}

#[test]
fn a_reply_that_is_cut_off_or_garbled_runs_no_call() {
    for (name, stop) in
        MODELS.map(|name| (name, "cut_off")).into_iter().chain([(MODELS[1], "garbled")])
    {
        let spoilt = json!({ "calls": calls_echo("lost")["calls"], "stop": stop });
        let (script, model) = scripted(name, [spoilt, calls_echo("a"), says("Done")]);
        let (_, work) = run(&model);
        assert_eq!(outputs(&work), ["<a>"]);
        assert_eq!(work.spent.turns, 3);
        assert!(mentions(&script.requests()[1], "Your last reply"));
    }
}

fn long_call(number: usize) -> Value {
    json!({ "calls": [{ "name": "echo", "input": { "text": format!("n{number}"), "times": 500 } }] })
}

#[test]
fn at_a_full_context_older_turns_make_way() {
    let while_replying = (MODELS[1], json!({ "say": "And", "stop": "context" }));
    let refused = MODELS.map(|name| (name, json!({ "error": "context" })));
    for (name, full) in refused.into_iter().chain([while_replying]) {
        let steps = (0..7).map(long_call).chain([full, calls_echo("a"), says("Done")]);
        let (script, model) = scripted(name, steps);
        assert_eq!(run(&model).0.unwrap(), "Done");
        let requests = script.requests();
        assert!(requests[8].to_string().len() < requests[7].to_string().len() / 2);
        assert!(
            ["The task", "You called echo", "n0", "<n6>"]
                .iter()
                .all(|it| mentions(&requests[8], it))
        );
        assert!(!mentions(&requests[8], "<n0>"));
    }
}

#[test]
fn a_context_that_stays_full_ends_the_work() {
    let steps = (0..3).map(long_call).chain(vec![json!({ "error": "context" }); 20]);
    let (script, model) = scripted(MODELS[0], steps);
    assert_eq!(failure(&run(&model).0), Failure::ContextFull);
    assert!(script.requests().len() < 10);
}

#[test]
fn a_stated_context_size_is_never_passed() {
    let script = Scripted::new((0..20).map(long_call).chain([says("Done")]));
    let settings = script.settings("local/small") + "models.'local/small'.context_tokens = 4000";
    run(&model_from(&settings)).0.unwrap();
    assert!(script.requests().iter().all(|request| request.to_string().len() < 16_000));
}
