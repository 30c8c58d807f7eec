use reflex_workflow::config::Config;

const CLEAN: &str = "timeout_seconds = 60\n\n[[test]]\npath = 'api/v1'\n\
    command = '''\nmake\nmake test'''\nreport = 'é.xml'\n";

#[test]
fn files_are_read_as_people_save_them() {
    let clean = Config::parse(CLEAN).unwrap();
    assert_eq!((clean.timeout_seconds.0.as_secs(), clean.tests[0].path.as_str()), (60, "api/v1"));
    for saved in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace(" = ", "\t=  "),
        CLEAN.replace("api/v1", r".\api\v1\"),
    ] {
        assert_eq!(Config::parse(&saved).unwrap(), clean, "{saved}");
    }
    assert_eq!(Config::parse("# Nothing yet\n").unwrap(), Config::default());
}

#[test]
fn mistakes_are_named() {
    let with = |extra: &str| format!("{CLEAN}{extra}");
    for (text, cause) in [
        ("[[test]]\ncommand = 'make'".to_owned(), "missing field `report`"),
        ("[[test]]\ncommand = ' '\nreport = 'a'".to_owned(), "`command` is empty"),
        ("[test]\ncommand = 'make'\nreport = 'a'".to_owned(), "[[test]]"),
        ("[service]".to_owned(), "[[service]]"),
        ("[[service]]\nname = 'db'".to_owned(), "either `command` or `use`"),
        ("[[service]]\nname = 'db'\ncommand = 'db'".to_owned(), "`port` or `ready`"),
        ("[[setup]]\ncommand = 'make'\nkeep = ['.']".to_owned(), "`keep` must name"),
        ("[check]".to_owned(), "[[check]]"),
        ("[[check]]\nname = ''\ncommand = 'a'".to_owned(), "`name` must be one line"),
        ("[[check]]\nname = 'a'\ncommand = 'a'\npaths = ['[a']".to_owned(), "bad glob"),
        ("[[check]]\nname = 'a'\ncommand = 'a'\nkind = 'tests'".to_owned(), "`lint` or `types`"),
        ("hosts = ['https://a.test']".to_owned(), "no scheme"),
        ("isolation = 'bubblewrap'".to_owned(), "unknown field `isolation`"),
        ("timeout_seconds = 0".to_owned(), "from 1 to 86400"),
        ("timeout_seconds =".to_owned(), "line 1"),
        (with("mounts = ['/home']"), "unknown field `mounts`"),
        (with("env = { 'A=B' = 'c' }"), "cannot be the name"),
        (with(&"#".repeat(1 << 20)), "larger than 256 KiB"),
        (CLEAN.replace("api/v1", "../other"), "relative path"),
        (CLEAN.replace("é.xml", "/tmp/a.xml"), "relative path"),
        (CLEAN.replace("é.xml", "out/*.xml"), "a folder of them"),
    ] {
        let error = Config::parse(&text).unwrap_err().to_string();
        assert!(error.starts_with(".reflex/config.toml") && error.contains(cause), "{error}");
    }
}
