//! `evtrace push`, against a server on loopback that answers as it is told to. `test-tools/exports` has the real collector.

mod common;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use common::scene::{BACK, FRONT, Scene};
use evtrace_format::Nanos;
use evtrace_format::series::{PartName, SeriesId};
use tempfile::TempDir;

struct Request {
    head: String,
    body: Vec<u8>,
    time: Instant,
}

struct Server {
    url: String,
    requests: Receiver<Request>,
}

const HANG_UP: &str = "";
const SILENCE: &str = "silence";

fn read_request(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0");
    let mut body = vec![0; length.parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request { head, body, time: Instant::now() }
}

impl Server {
    /// An answer is a status with any headers, and then `|` and a body. After these, it takes all.
    fn new(answers: &[&str]) -> Self {
        let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answers = Vec::from_iter(answers.iter().map(|answer| answer.to_string()));
        thread::spawn(move || {
            let mut silent = Vec::new();
            for answer in answers.iter().map(String::as_str).chain(std::iter::repeat("200 OK")) {
                let (mut stream, (head, body)) =
                    (listener.accept().unwrap().0, answer.split_once('|').unwrap_or((answer, "")));
                let _ = sender.send(read_request(&stream));
                let length = body.len();
                match answer {
                    HANG_UP => {}
                    SILENCE => silent.push(stream),
                    _ => {
                        _ = write!(
                            stream,
                            "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
                        )
                    }
                }
            }
        });
        Self { url, requests }
    }

    fn next(&self) -> Request {
        self.requests.recv_timeout(Duration::from_secs(120)).unwrap()
    }

    /// The minutes whose locks were in the requests since the last call.
    fn minutes(&self) -> Vec<u64> {
        self.requests.try_iter().flat_map(|request| minutes_in(&request.body)).collect()
    }
}

fn has(body: &[u8], text: &str) -> bool {
    body.windows(text.len()).any(|window| window == text.as_bytes())
}

fn minutes_in(body: &[u8]) -> Vec<u64> {
    (0..9).filter(|minute| has(body, &format!("p.Minute{minute}"))).collect()
}

/// It was last changed long ago.
fn write_old(path: &Path, bytes: &[u8], minute: u64) -> File {
    let mut file = File::create(path.with_extension("draft")).unwrap();
    file.write_all(bytes).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(60 * minute)).unwrap();
    fs::rename(path.with_extension("draft"), path).unwrap();
    file
}

fn scene_of(minute: u64) -> Scene {
    let start = 60_000 * minute;
    let mut scene =
        Scene::lasting(start + 60_000).block(FRONT, &format!("p.Minute{minute}"), BACK, start + 1..start + 9);
    scene.info.start += Nanos::millis(start);
    (scene.info.sequence, scene.info.continued) = (minute, true);
    scene
}

fn part(folder: &TempDir, minute: u64) -> PathBuf {
    let (series, offset_ms) = (SeriesId { pid: 1, random: 2 }, 60_000 * minute);
    folder.path().join(PartName { series, offset_ms, start_ms: 86_400_000 + offset_ms }.to_string())
}

fn add(folder: &TempDir, minute: u64) -> File {
    write_old(&part(folder, minute), &scene_of(minute).bytes(), minute)
}

fn series(minutes: u64) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    (0..minutes).for_each(|minute| drop(add(&folder, minute)));
    folder
}

fn command(folder: &TempDir, args: &[&str], variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_evtrace"));
    command
        .env_clear()
        .envs(variables.iter().copied())
        .arg("push")
        .arg(folder.path())
        .args(args)
        .stderr(Stdio::piped());
    command
}

fn outcome(child: Child) -> (i32, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn send(signal: &str, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

fn push_with(folder: &TempDir, server: &Server, variables: &[(&str, &str)]) -> (i32, String) {
    outcome(command(folder, &["--once", "--to", &server.url], variables).spawn().unwrap())
}

/// Gives the minutes that a run sent, which must succeed in silence.
fn push(folder: &TempDir, server: &Server) -> Vec<u64> {
    assert_eq!(push_with(folder, server, &[]), (0, String::new()));
    server.minutes()
}

#[test]
fn each_finished_file_is_sent_once_to_each_address() {
    let (folder, server) = (series(2), Server::new(&[]));
    let open = add(&folder, 2);
    open.lock().unwrap();
    assert_eq!(push(&folder, &server), [0, 1]);
    assert_eq!(push(&folder, &server), [0; 0]);
    open.unlock().unwrap();
    // The one that has been sent is gzipped, and the one after a gap is read with the one before it.
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(&scene_of(1).bytes()).unwrap();
    write_old(&part(&folder, 1).with_extension("evt.gz"), &zipped.finish().unwrap(), 1);
    fs::remove_file(part(&folder, 1)).unwrap();
    add(&folder, 4);
    assert_eq!(push(&folder, &server), [2, 4]);
    assert_eq!(push(&folder, &Server::new(&[])), [0, 1, 2, 4]);
}

#[test]
fn a_single_trace_is_known_by_its_contents() {
    let (folder, server) = (series(0), Server::new(&[]));
    let trace = folder.path().join("app.evt");
    write_old(&trace, &scene_of(1).bytes(), 1);
    assert_eq!(push(&folder, &server), [1]);
    fs::rename(&trace, folder.path().join("app.evt.0")).unwrap();
    // This one is new, so the command waits for it to settle.
    fs::write(&trace, scene_of(2).bytes()).unwrap();
    assert_eq!(push(&folder, &server), [2]);
}

#[test]
fn it_follows_the_folder_and_goes_on_after_a_kill() {
    let (folder, server) = (series(1), Server::new(&["200 OK", "200 OK", SILENCE]));
    let mut child = command(&folder, &["--to", &server.url], &[]).spawn().unwrap();
    for minute in 0..3 {
        assert_eq!(minutes_in(&server.next().body), [minute]);
        add(&folder, minute + 1);
    }
    let (status, second) = push_with(&folder, &server, &[]);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(status == 1 && second.contains("another evtrace push"), "{second}");
    assert_eq!(push(&folder, &server), [2, 3]);
}

#[test]
fn a_signal_ends_a_pause_and_loses_nothing() {
    let (folder, server) = (series(1), Server::new(&["503 Busy\r\nretry-after: 3000"]));
    let child = command(&folder, &["--to", &server.url], &[]).spawn().unwrap();
    server.next();
    send("TERM", &child);
    assert_eq!(outcome(child).0, 0);
    assert_eq!(push(&folder, &server), [0]);
}

#[test]
fn under_nohup_it_outlives_its_terminal() {
    let (folder, server) = (series(1), Server::new(&[]));
    let mut nohup = Command::new("nohup");
    nohup.env_clear().args([env!("CARGO_BIN_EXE_evtrace"), "push", "--to", &server.url]).arg(folder.path());
    let child = nohup.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    for minute in 0..3 {
        assert_eq!(minutes_in(&server.next().body), [minute]);
        send("HUP", &child);
        add(&folder, minute + 1);
    }
    send("TERM", &child);
    assert_eq!(outcome(child).0, 0);
}

#[test]
fn what_the_specification_allows_is_sent_again_unchanged() {
    let answers =
        ["429 Slow\r\nretry-after: 1", "200 OK", "502 A", "200 OK", "503 B", "504 C", "200 OK", HANG_UP, SILENCE];
    let (folder, server) = (series(4), Server::new(&answers));
    let (status, said) = push_with(&folder, &server, &[("OTEL_EXPORTER_OTLP_TIMEOUT", "2000")]);
    let requests = Vec::from_iter(server.requests.try_iter());
    assert_eq!(Vec::from_iter(requests.iter().flat_map(|it| minutes_in(&it.body))), [0, 0, 1, 1, 2, 2, 2, 3, 3, 3]);
    assert!(status == 0 && said.contains("no answer in time"), "{said}");
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1) && requests[0].body == requests[1].body);
    assert!(requests[6].time - requests[5].time >= Duration::from_millis(500));
}

#[test]
fn a_collector_that_stays_busy_loses_nothing() {
    let (folder, server) = (series(2), Server::new(&["503 Busy"; 5]));
    assert_eq!((push_with(&folder, &server, &[]).0, server.minutes()), (1, vec![0; 5]));
    assert_eq!(push(&folder, &server), [0, 1]);
}

#[test]
fn a_refused_file_waits_for_the_next_run_but_a_partly_taken_one_does_not() {
    let answers = ["400 Bad|\x12\x04why\x1b", "500 Broken", "200 OK|\x0a\x07\x08\x02\x12\x03old"];
    let (folder, server) = (series(4), Server::new(&answers));
    let (status, said) = push_with(&folder, &server, &[]);
    assert_eq!((status, server.minutes()), (1, vec![0, 1, 2, 3]));
    assert!(said.contains(r"400 Bad Request: why\u{1b}") && said.contains("rejected 2 profiles: old"), "{said}");
    assert_eq!(push(&folder, &server), [0, 1]);
}

#[test]
fn an_unreadable_file_holds_up_no_other() {
    let (folder, server) = (series(3), Server::new(&[]));
    write_old(&part(&folder, 1), b"no trace at all", 1);
    let (status, said) = push_with(&folder, &server, &[]);
    assert!(status == 1 && said.contains("not an evtrace trace"), "{said}");
    assert_eq!(server.minutes(), [0, 2]);
}

#[test]
fn nothing_goes_to_a_proxy_or_after_a_redirect() {
    let other = Server::new(&[]);
    let redirect = |status: u32| format!("{status} Moved\r\nlocation: {}/", other.url);
    let names = ["http_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT"];
    for answer in [redirect(302), redirect(307), "401 Who".into(), "200 OK\r\ncontent-type: text/html".into()] {
        let (folder, server) = (series(2), Server::new(&[&answer]));
        let (status, said) = push_with(&folder, &server, &names.map(|name| (name, &*other.url)));
        assert_eq!((status, said.lines().count(), server.minutes()), (1, 1, vec![0]), "{said}");
        assert_eq!(push(&folder, &server), [0, 1]);
    }
    assert!(other.requests.try_recv().is_err());
}

#[test]
fn the_variables_are_honoured() {
    let (folder, server) = (series(1), Server::new(&[]));
    let variables = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &*format!("{}/base/", server.url)),
        ("OTEL_EXPORTER_OTLP_HEADERS", "key=general"),
        ("OTEL_EXPORTER_OTLP_PROFILES_HEADERS", " Key = a%2Cb=c , tenant=7,"),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "GZIP"),
        ("OTEL_RESOURCE_ATTRIBUTES", "service.name=loser,region=far%20north"),
        ("OTEL_SERVICE_NAME", "winner"),
    ];
    let run = |extra| outcome(command(&folder, &["--once"], &variables).envs(extra).spawn().unwrap()).0;
    assert!(run(Some(("OTEL_SDK_DISABLED", "true"))) == 0 && server.requests.try_recv().is_err());
    assert_eq!(run(None), 0);
    let (Request { head, body, .. }, mut plain) = (server.next(), Vec::new());
    for part in ["POST /base/v1development/profiles ", "key: a,b=c\r", "tenant: 7\r", "content-encoding: gzip\r"] {
        assert!(head.contains(part) && !head.contains("general"), "{head}");
    }
    flate2::read::GzDecoder::new(&body[..]).read_to_end(&mut plain).unwrap();
    assert_eq!(["winner", "far north", "loser"].map(|text| has(&plain, text)), [true, true, false]);
}

#[test]
fn a_bad_setting_is_one_line_without_its_value() {
    let (folder, server) = (series(1), Server::new(&[]));
    let secure = server.url.replace("http", "https");
    for setting in ["ENDPOINT", "HEADERS", "TIMEOUT", "COMPRESSION", "PROTOCOL", "CERTIFICATE"] {
        let name = &*format!("OTEL_EXPORTER_OTLP_PROFILES_{setting}");
        let variables = [("OTEL_EXPORTER_OTLP_ENDPOINT", &*secure), (name, "s3cret")];
        let variables =
            if setting == "CERTIFICATE" { variables } else { [(variables[0].0, &*server.url), variables[1]] };
        let (status, said) = outcome(command(&folder, &["--once"], &variables).spawn().unwrap());
        assert!(status == 2 && said.lines().count() == 1 && said.contains(name) && !said.contains("s3cret"), "{said}");
    }
    assert_eq!(outcome(command(&folder, &["--once"], &[]).spawn().unwrap()).0, 2);
    let trace = part(&folder, 0);
    let args = ["--once", "--to", &server.url, "--state", trace.to_str().unwrap()];
    assert!(outcome(command(&folder, &args, &[]).spawn().unwrap()).1.contains("another kind of file"));
    assert_eq!((fs::read(trace).unwrap(), server.minutes()), (scene_of(0).bytes(), vec![]));
}

#[test]
fn a_large_file_goes_in_parts_each_of_which_is_sent_once() {
    let (folder, server) = (series(0), Server::new(&["200 OK", "401 Expired"]));
    let name = |number: u64| format!("{number:05}{}", "x".repeat(1000));
    let scene = (0..1400).fold(Scene::lasting(1400), |scene, number| {
        let name = &*name(number);
        scene.block(("waiter", name, name, 1), name, BACK, number..number + 1)
    });
    write_old(&part(&folder, 0), &scene.bytes(), 0);
    assert_eq!(push_with(&folder, &server, &[]).0, 1);
    assert_eq!(push_with(&folder, &server, &[]).0, 0);
    let mut bodies = Vec::from_iter(server.requests.try_iter().map(|it| it.body));
    assert!(bodies.remove(1) == bodies[1] && bodies.iter().all(|body| body.len() <= 4_000_000));
    assert_eq!(std::collections::HashSet::<_>::from_iter(&bodies).len(), bodies.len());
}
