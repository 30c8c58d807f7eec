use reflex_agent::{Message, Usage, image};

use super::*;
use crate::scripted::MODELS;

#[test]
fn calls_are_run_and_answered_in_order() {
    for name in MODELS {
        let two = json!({ "say": "Looking.", "calls": [
            { "name": "echo", "input": { "text": "één 🙂" } },
            { "name": "echo", "input": { "text": "two" } },
        ]});
        let (script, model) = scripted(name, [two, calls_echo("three"), says("Done ✓")]);
        let (answer, work) = run(&model);
        assert_eq!(answer.unwrap(), "Done ✓");
        assert_eq!(outputs(&work), ["<één 🙂>", "<two>", "<three>"]);
        assert!(mentions(&script.requests()[2], "<één 🙂>"));
        let usage = Usage { input: 300, cache_read: 3_000, cache_write: 30, output: 60 };
        assert_eq!(work.spent.usage, usage, "{name}");
        assert_eq!(work.spent.to_string(), "3 turns, 3390 tokens, cost unknown");
    }
}

#[test]
fn each_request_starts_with_the_last_so_that_it_can_be_cached() {
    for (name, history) in MODELS.into_iter().zip(["input", "messages", "messages"]) {
        let (script, model) = scripted(name, [calls_echo("a"), calls_echo("b"), says("Done")]);
        run(&model).0.unwrap();
        let mut requests = script.requests();
        let histories: Vec<_> = requests.iter_mut().map(|body| body[history].take()).collect();
        assert!(histories[2].as_array().unwrap().starts_with(histories[1].as_array().unwrap()));
        assert_eq!(requests[0], requests[2]);
        let asks =
            mentions(&requests[0], "prompt_cache_key") || mentions(&requests[0], "ephemeral");
        assert_eq!(asks, name != "local/small");
    }
}

#[test]
fn a_checkpoint_keeps_the_providers_reasoning() {
    for (name, reasoning) in [(MODELS[0], "encrypted_content"), (MODELS[1], "signature")] {
        let (script, model) = scripted(name, [calls_echo("a"), says("Done"), says("Again")]);
        let checkpoint = serde_json::to_string(&run(&model).1).unwrap();
        assert!(!checkpoint.contains(KEY));

        let mut work: Work = serde_json::from_str(&checkpoint).unwrap();
        work.conversation.say("Once more");
        let model = model_from(&script.settings(name));
        Agent { tools: &[&echo()], ..Agent::new(&model, INSTRUCTIONS) }.run(&mut work).unwrap();
        assert_eq!(script.requests()[2].to_string().matches(reasoning).count(), 2);
    }
}

#[test]
fn work_carries_on_with_any_other_model_or_instructions() {
    for first in MODELS {
        for second in MODELS {
            let steps = [calls_echo("a"), says("Planned"), calls_echo("b"), says("Built")];
            let (script, model) = scripted(first, steps);
            let (_, mut work) = run(&model);
            work.conversation.say("Now build it");
            let model = model_from(&script.settings(second));
            let agent = Agent { tools: &[&echo()], ..Agent::new(&model, "Other instructions.") };
            assert_eq!(agent.run(&mut work).unwrap(), "Built", "{first} to {second}");
            let last = script.requests().pop().unwrap();
            assert!(["<a>", "Planned", "<b>"].iter().all(|text| mentions(&last, text)));
        }
    }
}

#[test]
fn images_come_from_the_user_and_from_tools() {
    let with_image = |bytes: &[u8]| Message {
        text: String::new(),
        images: vec![image(&[b"GIF89a", bytes].concat()).unwrap().unwrap()],
    };
    let camera = tool("echo", "", |_: Echo, _| Ok(ToolOutput::success(with_image(b"screen"))));
    for name in MODELS {
        let (script, model) = scripted(name, [calls_echo("a"), says("Seen")]);
        let agent = Agent { tools: &[&camera], ..Agent::new(&model, INSTRUCTIONS) };
        agent.run(&mut Work::on(with_image(b"design"))).unwrap();
        let last = script.requests().pop().unwrap();
        assert!(mentions(&last, "ZGVzaWdu") && mentions(&last, "c2NyZWVu"), "{name}");
    }
    assert!(image(b"<svg/>").unwrap().is_none());
    assert!(image(&b"GIF89a".repeat(1 << 20)).is_err());
}

#[test]
fn options_reach_the_provider_and_prices_give_the_cost() {
    for name in MODELS {
        let script = Scripted::new([says("Done")]);
        let options = format!(
            "[models.'{name}']\neffort = 'high'\nmax_output_tokens = 777\n\
             price = {{ input = 1000, cache_read = 100, output = 5000 }}"
        );
        let (_, work) = run(&model_from(&(script.settings(name) + &options)));
        assert_eq!(work.spent.to_string(), "1 turn, 1130 tokens, $0.31");
        let request = &script.requests()[0];
        assert!(mentions(request, r#"effort":"high""#) && mentions(request, r#"tokens":777"#));
    }
}

#[test]
fn a_loose_chat_server_is_understood() {
    let call = |text| json!({ "function": { "name": "echo", "arguments": { "text": text } } });
    let delta = json!({ "reasoning_content": "Hmm.", "tool_calls": [call("a"), call("b")] });
    let chunk = json!({ "choices": [{ "delta": delta, "finish_reason": "something_new" }] });
    let no_ids_or_usage = json!({ "raw": { "body": format!("\u{feff}data:{chunk}\r\n\r\n") } });
    let (script, model) = scripted("local/small", [no_ids_or_usage]);
    let (_, work) = run(&model);
    assert_eq!(outputs(&work), ["<a>", "<b>"]);
    assert!(work.spent.estimated && work.spent.usage.total() > 0);
    let messages = &script.seen()["requests"][1]["messages"];
    assert_eq!(messages[2]["reasoning_content"], "Hmm.");
    assert_eq!(messages[2]["tool_calls"][1]["id"], messages[4]["tool_call_id"]);
    assert_ne!(messages[3]["tool_call_id"], messages[4]["tool_call_id"]);
}

#[test]
fn a_paused_reply_is_continued() {
    let paused = json!({ "say": "So far", "stop": "paused" });
    let (script, model) = scripted(MODELS[1], [paused, says("Done")]);
    assert_eq!(run(&model).0.unwrap(), "Done");
    assert_eq!(script.requests()[1]["messages"][1]["role"], "assistant");
}

#[test]
fn another_agents_steps_are_a_history_that_every_provider_takes() {
    for name in scripted::MODELS {
        let (script, model) = scripted(name, [says("Planned")]);
        let mut work = Work::on("Add refunds");
        work.conversation.record_call("odd.tool name", "ls", ToolOutput::failure("It failed"));
        work.conversation.record_words("Added");
        work.conversation.say("Now plan coupons");
        let agent = Agent { tools: &[&echo()], ..Agent::new(&model, INSTRUCTIONS) };
        assert_eq!(agent.run(&mut work).unwrap(), "Planned");
        assert!(script.requests()[0].to_string().contains("odd_tool_name"));
    }
}
