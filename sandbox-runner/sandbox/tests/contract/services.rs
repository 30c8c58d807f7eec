//! Programs that keep running, and ports in both directions.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;
use std::time::Duration;

use reflex_sandbox::{Service, Task};

use crate::support::{Project, Shell, assert_has, python, sandbox, session};

fn service(script: &str, port: u16) -> Service {
    let task = Task { time_limit: Duration::from_secs(120), ..Task::shell(script) };
    Service { name: "web".into(), task, port: Some(port), ready: None }
}

#[test]
fn a_service_serves_later_commands_and_the_host() {
    let project = Project::new(&[("page", "served")]);
    let session = project.start(&sandbox("[env]\nCANARY_TOKEN = 'canary-secret-1'"));
    let script =
        "echo canary-secret-1; sleep 0.3; exec python3 -um http.server 8000 --bind 127.0.0.1";
    let web = session.start_service(&service(script, 8000)).unwrap();
    let fetch = python(
        "from urllib.request import urlopen; print(urlopen('http://localhost:8000/page').read())",
    );
    assert_eq!(session.ok(&fetch), "b'served'\n");
    let overdue = Task { time_limit: Duration::from_millis(100), ..Task::shell("sleep 600") };
    assert!(!session.run(&overdue).unwrap().succeeded() && web.is_running());

    let forward = session.forward(8000).unwrap();
    let mut socket = TcpStream::connect(forward.address).unwrap();
    socket.write_all(b"GET /page?from-host HTTP/1.0\r\n\r\n").unwrap();
    assert!(io::read_to_string(socket).unwrap().ends_with("served"));
    assert_has(
        &session.start_service(&service("true", 8000)).err().unwrap().to_string(),
        "port 8000, which is taken",
    );

    let log = web.stop();
    assert!(log.starts_with("[redacted]\n") && log.contains("from-host"), "{log}");
    assert!(session.connect(8000).is_err());
}

#[test]
fn a_stopped_service_has_given_up_its_port_even_if_a_child_held_it() {
    let session = session("");
    // A process frees its memory before it closes its sockets.
    let slow_to_die = python(
        "import socket, time; held = b'x' * 300_000_000; \
         door = socket.create_server(('127.0.0.1', 8000)); time.sleep(600)",
    );
    session.start_service(&service(&format!("({slow_to_die}\n) & wait"), 8000)).unwrap().stop();
    assert!(session.connect(8000).is_err());
}

#[test]
fn a_service_that_does_not_come_up_shows_its_log() {
    let session = session("");
    let failure = |service: Service| session.start_service(&service).err().unwrap().to_string();
    let ended = failure(service("echo no config; exit 4", 8000));
    assert_eq!(ended, "the service `web` ended before it was ready.\nno config\nIt exited with 4.");
    let task =
        Task { time_limit: Duration::from_secs(2), ..Task::shell("echo waiting; sleep 600") };
    let slow = failure(Service { task, port: None, ready: Some("false".into()), ..service("", 0) });
    assert_has(&slow, "was not ready after 2 s.\nwaiting");
}

#[test]
fn connections_carry_much_data_both_ways_and_do_not_block_each_other() {
    const BYTES: usize = 20_000_000;
    let session = session("");
    let echo = "import socketserver\nclass Echo(socketserver.BaseRequestHandler):\n def handle(self):\n  \
        while data := self.request.recv(65536): self.request.sendall(data)\n\
        socketserver.ThreadingTCPServer(('127.0.0.1', 7000), Echo).serve_forever()";
    session.start_service(&service(&python(echo), 7000)).unwrap();
    let forward = session.forward(7000).unwrap();
    let socket = TcpStream::connect(forward.address).unwrap();
    let sent: Vec<u8> = (0..BYTES).map(|number| (number % 251) as u8).collect();
    thread::scope(|scope| {
        scope.spawn(|| {
            (&socket).write_all(&sent).and_then(|()| socket.shutdown(Shutdown::Write)).unwrap()
        });
        // Nothing is read yet, so that connection is stuck.
        session.ok("sleep 0.5");
        let mut received = Vec::new();
        (&socket).read_to_end(&mut received).unwrap();
        assert!(received == sent);
    });

    let port =
        session.serve(|mut connection| connection.write_all(b"from the host").unwrap()).unwrap();
    let ask = format!(
        "import socket\nfor _ in range(300): answer = socket.create_connection(('127.0.0.1', {port})).makefile().read()\nprint(answer)"
    );
    assert_eq!(session.ok(&python(&ask)), "from the host\n");
}
