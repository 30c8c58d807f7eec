//! The proxy. Names under `.test` stand for this test's own servers, and none is looked up.

use reflex_sandbox::{Access, Session};

use crate::support::{Project, Server, Shell, assert_has, python, sandbox, session};

const ADDRESSES: &str = "addresses = { 'api.test' = '127.0.0.1', 'other.test' = '127.0.0.1' }";

fn admitting(port: u16, more: &str) -> String {
    format!(
        "[network]\n{ADDRESSES}\nallow = ['api.test:{port}']\nprivate = ['api.test:{port}']\n{more}"
    )
}

/// Python that leaves `s` connected to the proxy, after sending `request`.
fn sending(request: &str) -> String {
    format!(
        "import os, socket, ssl\n\
         s = socket.create_connection(('127.0.0.1', int(os.environ['https_proxy'].rsplit(':')[-1])))\n\
         s.sendall({request:?}.encode())\n"
    )
}

fn get(session: &Session, authority: &str) -> String {
    let request =
        format!("GET http://{authority}/page?q=1 HTTP/1.1\r\nHost: elsewhere.test\r\n\r\n");
    session.ok(&python(&format!("{}print(s.makefile().read())", sending(&request))))
}

fn get_through_tunnel(session: &Session, authority: &str) -> String {
    let request = format!("CONNECT {authority} HTTP/1.1\r\n\r\nGET /tunnel HTTP/1.1\r\n\r\n");
    session.ok(&python(&format!("{}print(s.makefile().read())", sending(&request))))
}

#[test]
fn only_named_hosts_and_ports_are_admitted() {
    let (server, neighbour) = (Server::start(), Server::start());
    let (port, session) = (server.port, session(&admitting(server.port, "")));
    let by_library = format!(
        "from urllib.request import urlopen; print(urlopen('http://api.test:{port}/a').read())"
    );
    assert_eq!(session.ok(&python(&by_library)), "b'hello'\n");
    for fetch in [get, get_through_tunnel] {
        assert_has(&fetch(&session, &format!("API.test:{port}")), "hello");
        for target in [
            format!("other.test:{port}"),
            format!("api.test:{}", neighbour.port),
            format!("127.0.0.1:{port}"),
        ] {
            assert_has(&fetch(&session, &target), "403 Forbidden");
            let refusals = session.refusals();
            assert_eq!((refusals.len(), &refusals[0].target), (1, &target));
            assert_has(&refusals[0].to_string(), "`network.allow`");
        }
        assert_has(&fetch(&session, &format!("api.test:{port}@other.test:{port}")), "malformed");
        session.refusals();
    }
    assert_has(&server.heard(), &format!("GET /page?q=1 HTTP/1.1\r\nHost: api.test:{port}\r\n"));
    assert!(!server.heard().contains("elsewhere") && neighbour.heard().is_empty());
}

#[test]
fn a_private_address_a_denial_and_the_repository_each_refuse_an_allowed_host() {
    let server = Server::start();
    let target = format!("api.test:{}", server.port);
    assert_has(
        &get(&session(&format!("[network]\n{ADDRESSES}\nallow = ['{target}']")), &target),
        "address is private",
    );
    assert_has(
        &get(&session(&admitting(server.port, "deny = ['*.test']")), &target),
        "`network.deny`",
    );

    let (project, sandbox) = (Project::new(&[]), sandbox(&admitting(server.port, "")));
    let other = format!("other.test:{}", server.port);
    let narrowed = |host: &str| {
        let access = Access {
            only_hosts: Some(vec![host.to_owned().try_into().unwrap()]),
            ..Access::default()
        };
        project.start_with(&sandbox, &project.toolchains(&sandbox, None), &access)
    };
    let session = narrowed(&other);
    assert_has(&get(&session, &target), "the repository's `hosts`");
    assert_has(&get(&session, &other), "`network.allow`");
    assert_eq!(server.heard(), "");
    assert_has(&get(&narrowed(&target), &target), "hello");
}

#[test]
fn tls_must_ask_for_the_admitted_host() {
    let server = Server::start();
    let session = session(&admitting(server.port, ""));
    let greet = |name: &str| {
        let tunnel = sending(&format!("CONNECT api.test:{} HTTP/1.1\r\n\r\n", server.port));
        session.fails(&python(&format!("{tunnel}s.recv(99); ssl.create_default_context().wrap_socket(s, server_hostname={name:?})")));
    };
    greet("other.test");
    assert_has(&session.refusals()[0].to_string(), "asks for another host");
    assert_eq!(server.heard(), "");
    greet("api.test");
    assert!(server.heard().starts_with('\u{16}') && session.refusals().is_empty());
}

#[test]
fn a_company_s_proxy_carries_only_admitted_requests() {
    let company = Server::start();
    let proxy = format!("http://me:proxy%20password@127.0.0.1:{}", company.port);
    let session = session(&format!("[network]\nallow = ['api.test']\nproxy = '{proxy}'"));
    assert_has(&get(&session, "api.test"), "hello");
    assert_has(&get_through_tunnel(&session, "api.test:443"), "hello");
    assert_has(&get(&session, "other.test"), "403 Forbidden");
    let two = "POST http://api.test/ HTTP/1.1\r\nContent-Length: 4\r\n\r\nbodyGET http://other.test/ HTTP/1.1\r\n\r\n";
    session.ok(&python(&format!("{}s.makefile().read()", sending(two))));
    // The server takes one connection at a time, so by now it has heard all of the last.
    get(&session, "api.test");

    let heard = company.heard();
    assert_has(&heard, "GET http://api.test/page?q=1 HTTP/1.1");
    assert_has(
        &heard,
        "CONNECT api.test:443 HTTP/1.1\r\nHost: api.test:443\r\nProxy-Authorization: Basic bWU6cHJveHkgcGFzc3dvcmQ=",
    );
    assert!(heard.contains("body") && !heard.contains("other.test"), "{heard}");
    assert_eq!(session.ok("env | grep -c -e password -e redacted; true"), "0\n");
}
