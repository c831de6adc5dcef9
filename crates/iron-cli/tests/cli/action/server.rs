//! A stand-in for the part of GitHub's API that the action calls, on a loopback port.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub(super) const BOT: &str = "github-actions[bot]";
const COMMENTS: &str = "/repos/owner/project/issues/7/comments";
const PAGE: usize = 100;

pub(super) struct GitHub {
    pub url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(super) struct State {
    /// The author and the body of each; its id is its index.
    pub comments: Vec<(String, String)>,
    pub is_read_only: bool,
    pub has_broken_pages: bool,
    /// The Authorization header of each request.
    pub credentials: Vec<String>,
}

impl GitHub {
    pub(super) fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let github = Self { url: url.clone(), server: Arc::clone(&server), state: Arc::default() };
        let state = Arc::clone(&github.state);
        thread::spawn(move || {
            server.incoming_requests().for_each(|request| serve(request, &url, &state));
        });
        github
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut request: Request, url: &str, state: &Mutex<State>) {
    let mut state = state.lock().unwrap();
    let credentials = request.headers().iter().find(|header| header.field.equiv("Authorization"));
    state.credentials.push(credentials.map(|header| header.value.to_string()).unwrap_or_default());
    let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let body = sent["body"].as_str().unwrap_or_default().to_owned();
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let page = query.split('&').find_map(|pair| pair.strip_prefix("page=")?.parse().ok());
    let page: usize = page.unwrap_or(1);
    let id = path.strip_prefix("/repos/owner/project/issues/comments/");
    let mut headers = vec!["Content-Type: application/json".to_owned()];

    let (status, answer) = match (request.method().as_str(), path, id) {
        ("POST", "/graphql", _) => (200, json!({ "data": { "viewer": { "login": BOT } } })),
        ("GET", COMMENTS, _) if page > 1 && state.has_broken_pages => {
            (502, json!({ "message": "Server Error" }))
        }
        ("GET", COMMENTS, _) => {
            if state.comments.len() > page * PAGE {
                let next = format!("{url}{COMMENTS}?per_page={PAGE}&page={}", page + 1);
                headers.push(format!("Link: <{next}>; rel=\"next\""));
            }
            let comments = state.comments.iter().enumerate().skip((page - 1) * PAGE).take(PAGE);
            let comments = comments.map(
                |(id, (login, body))| json!({ "id": id, "user": { "login": login }, "body": body }),
            );
            (200, comments.collect())
        }
        _ if state.is_read_only => {
            (403, json!({ "message": "Resource not accessible by integration" }))
        }
        _ if body.chars().count() > 65_536 => (422, json!({ "message": "Body is too long" })),
        ("POST", COMMENTS, _) => {
            state.comments.push((BOT.into(), body));
            (201, json!({}))
        }
        ("PATCH", _, Some(id)) => {
            state.comments[id.parse::<usize>().unwrap()].1 = body;
            (200, json!({}))
        }
        _ => (404, json!({ "message": "Not Found" })),
    };
    let mut response = Response::from_data(answer.to_string()).with_status_code(status);
    headers.iter().for_each(|header| response.add_header(header.parse::<Header>().unwrap()));
    _ = request.respond(response);
}
