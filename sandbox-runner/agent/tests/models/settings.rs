use super::*;

/// The model for stage 2. Nothing here sends a request.
fn chosen(
    text: &str,
    variables: &[(&'static str, &'static str)],
) -> Result<Option<String>, String> {
    let keys = [("OPENAI_API_KEY", "sk-secret"), ("ANTHROPIC_API_KEY", "sk-secret")];
    let all = [variables, &keys].concat();
    let variable = move |name: &str| all.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
    let model = Settings::parse(text, "models.toml", variable)
        .and_then(|settings| settings.model(SessionKind::Learn, Phase::Generalize));
    model.map(|model| model.map(|it| it.to_string())).map_err(|error| error.to_string())
}

#[test]
fn a_key_alone_chooses_no_model() {
    assert_eq!(chosen("", &[("OPENAI_BASE_URL", "https://gateway.example/v1")]), Ok(None));
}

#[test]
fn the_nearest_choice_wins() {
    let openai = Some("openai/gpt-5.6-sol at api.openai.com");
    let anthropic = Some("anthropic/m at api.anthropic.com");
    for (choices, expected) in [
        ("default = 'openai'", openai),
        ("default = 'openai'\nlearn = 'anthropic/m'", anthropic),
        ("default = 'openai'\nlearn = 'none'", None),
        ("default = 'openai'\nlearn.write_eval = 'anthropic/m'", openai),
        ("default = 'openai'\nlearn.default = 'anthropic/m'", anthropic),
        ("learn.default = 'openai'\nlearn.generalize = 'anthropic/m'", anthropic),
    ] {
        let text = format!("[use]\n{choices}\n");
        for saved in [format!("\u{feff}{}", text.replace('\n', " \r\n")), text] {
            assert_eq!(chosen(&saved, &[]).unwrap().as_deref(), expected, "{saved}");
        }
    }
}

#[test]
fn variables_choose_the_model_and_its_address() {
    let variables =
        [("REFLEX_MODEL", "openai/org/m"), ("OPENAI_BASE_URL", "http://gateway.example:81/v1/")];
    let model = chosen("use.learn = 'anthropic/m'", &variables);
    assert_eq!(model.unwrap().unwrap(), "openai/org/m at gateway.example:81");
    assert_eq!(chosen("use.learn = 'anthropic/m'", &[("REFLEX_MODEL", "none")]), Ok(None));
}

#[test]
fn another_provider_gets_no_key_that_was_not_named_for_it() {
    let script = Scripted::new([]);
    let settings = script.settings("local/small").replace(", key_variable = 'LOCAL_KEY'", "");
    let error = run(&model_from(&settings)).0.unwrap_err();
    assert!(error.to_string().contains("provided: undefined"), "{error}");
}

#[test]
fn bad_settings_name_the_fault_and_no_secret() {
    for (text, expected) in [
        ("use.lern = 'none'", "unknown variant `lern`"),
        ("use.learn.generalise = 'none'", "unknown variant `generalise`"),
        ("use.default = 'gpt-5.6-sol'", "provider/model"),
        ("use.default = 'ollama/m'", "add [providers.ollama]"),
        ("use.default = 3", "a model's name"),
        ("use.default = 'x/m'\n[providers.x]", "needs a `url`"),
        ("use.default = 'x/m'\nproviders.x.url = 'localhost:80'", "https://"),
        ("use.default = 'x/m'\nproviders.x.url = 'https://a:sk-secret@x.example'", "password"),
        ("use.default = 'openai'\nproviders.openai.key_variable = 'OTHER'", "Set OTHER"),
        ("\n[providers.openai]\nkey = 'sk-secret'", "in line 3, unknown field `key`"),
        ("providers.openai.key_variable = 'sk-secret'", "never goes in this file"),
        ("models.'openai/m'.price = { input = nan, output = 1 }", "0 or more"),
        ("budget.usd = nan", "more than 0"),
    ] {
        let error = chosen(text, &[]).unwrap_err();
        assert!(error.contains("models.toml") && error.contains(expected), "{error}");
        assert!(!error.contains("sk-secret"), "{error}");
    }
}

#[test]
fn a_coding_agent_takes_its_makers_address() {
    let chosen = |text: &str| chosen(text, &[]).map(Option::unwrap);
    assert_eq!(chosen("use.learn = 'codex/m'").unwrap(), "codex/m at api.openai.com");
    assert_eq!(
        chosen("use.learn = 'claude-code/m'").unwrap(),
        "claude-code/m at api.anthropic.com"
    );
    let other = chosen("use.learn = 'codex/m'\nproviders.openai.protocol = 'chat'").unwrap_err();
    assert!(other.contains("Codex CLI cannot speak"), "{other}");
    assert!(chosen("use.learn = 'codex'").unwrap_err().contains("provider/model"));
}
