use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::thread;

use reflex_agent::{Budget, Relay, Spent};

use super::*;

/// The address of a provider that takes any key, and replies once with `text`.
fn provider(text: &str) -> String {
    let delta = json!({ "type": "response.output_text.delta", "delta": text });
    let body = format!("data: {delta}\n\ndata: {}\n\n", json!({ "type": "response.completed" }));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        // The request's body is one flat object.
        BufReader::new(&client).skip_until(b'}').unwrap();
        write!(client, "HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n{body}").unwrap();
    });
    url
}

/// What a program hears through the relay when the provider, given `key`, replies with `text`.
fn relayed(key: &'static str, text: &str) -> String {
    let settings = format!("use.default = 'openai'\nproviders.openai.url = '{}'", provider(text));
    let variable = move |name: &str| KEY_VARIABLES.contains(&name).then(|| key.to_owned());
    let settings = Settings::parse(&settings, "models.toml", variable).unwrap();
    let model = settings.model(SessionKind::Learn, Phase::Generalize).unwrap().unwrap();

    let (mut program, connection) = UnixStream::pair().unwrap();
    let request = json!({ "stream": true, "input": "The task" }).to_string();
    let length = request.len();
    write!(program, "POST /v1/responses HTTP/1.1\r\ncontent-length: {length}\r\n\r\n{request}")
        .unwrap();
    Relay::new(&model, Budget::default(), Spent::default(), str::to_owned).serve(connection);
    io::read_to_string(program).unwrap()
}

#[test]
fn a_reply_loses_the_key_but_not_a_word_that_stands_in_for_one() {
    let heard = relayed(KEY, &format!("key = {KEY}"));
    assert!(heard.contains("key = [key]") && !heard.contains(KEY), "{heard}");
    let heard = relayed("EMPTY", "return EMPTY");
    assert!(heard.contains("return EMPTY"), "{heard}");
}
