//! A watched run behaves like any other, and says when it does what iron cannot see.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use iron_process::Ending;

use crate::sides::Sides;

const CLIENT: &str = r#"
#include <arpa/inet.h>
#include <stdlib.h>
int main(int count, char **words) {
    struct sockaddr_in at = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof at;
    if (count > 1) {
        at.sin_port = htons(atoi(words[1]));
    } else {
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (bind(server, (void *)&at, size) || listen(server, 1)) return 1;
        getsockname(server, (void *)&at, &size);
    }
    return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&at, size);
}
"#;

#[test]
fn a_run_that_times_out_leaves_nothing_behind() {
    let mut sides = Sides::with(&[]);
    sides.timeout = Duration::from_secs(2);
    let runs = sides.watch("setsid sleep 600 & echo $! > pid; sleep 600");
    for ((outcome, _), root) in runs.iter().zip(&sides.roots) {
        assert!(matches!(outcome.ending, Ending::TimedOut(_)));
        let pid = fs::read_to_string(root.join("pid")).unwrap();
        assert!(!Path::new("/proc").join(pid.trim()).exists());
    }
}

#[test]
fn signals_reach_a_watched_program() {
    let sides = Sides::with(&[]);
    sides.spares("trap 'exit 0' TRAP; kill -TRAP $$; exit 1");
    sides.spares("sleep 0.1 & kill -STOP $!; kill -CONT $!; wait $!");
    assert!(matches!(sides.watch("kill -KILL $$")[1].0.ending, Ending::Signal(9)));
}

#[test]
fn only_a_server_that_the_run_started_can_be_seen() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    Sides::with(&[("client.c", CLIENT)])
        .build("cc -o client client.c")
        .spares("./client")
        .reaches(&format!("./client {port}"), "a server that it did not start");
}
