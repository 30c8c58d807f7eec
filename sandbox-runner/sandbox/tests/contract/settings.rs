use reflex_sandbox::{Isolation, Settings};

use crate::support::assert_has;

#[test]
fn files_are_read_as_people_save_them() {
    let clean =
        "isolation = 'container'\n[limits]\nmemory = '2 GiB'\n[network]\nallow = ['a.test']\n";
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace("2 GiB", "2048MiB"),
        clean.replace("a.test", " A.test. "),
    ] {
        assert_eq!(Settings::parse(&saved), Settings::parse(clean));
    }
    assert_eq!(Settings::parse(clean).unwrap().for_team().isolation(), Isolation::Container);
    assert_eq!(Settings::parse("").unwrap().for_team().isolation(), Isolation::Gvisor);
}

#[test]
fn mistakes_are_named() {
    for (text, cause) in [
        ("engine = 'runsc'\nimage = 'ci:1'", "runs no image"),
        ("isolation = 'none'", "expected one of `bubblewrap`, `container`, `gvisor`"),
        ("\nmounts = []", "in line 2, unknown field `mounts`"),
        ("limits.memory = 512", "with a unit"),
        ("limits.processes = 0", "above 0"),
        ("network.allow = ['https://a.test/']", "no scheme"),
        ("network.allow = ['*']", "*.example.com"),
        ("network.private = ['mirror.test']", "one host and its port"),
        ("network.proxy = 'socks5://me:hunter22@proxy.test'", "http://HOST:PORT"),
        ("network.proxy = 'http://me:hunter22@proxy.test", "in line 1"),
        ("home.'../x' = ''", "relative path"),
    ] {
        let error = Settings::parse(text).unwrap_err();
        assert_has(&error, cause);
        assert!(!error.contains("hunter22"), "{error}");
    }
}
