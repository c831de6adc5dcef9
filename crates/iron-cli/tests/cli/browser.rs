//! Headless Chromium, driven through chromedriver's WebDriver protocol.
//!
//! Tests that use it are ignored unless asked for: `cargo test -- --ignored`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

/// The key under which WebDriver gives an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub(crate) struct Browser {
    driver: Child,
    port: u16,
    /// The path of the session, once there is one.
    session: String,
}

impl Browser {
    /// Starts a browser of its own on this file.
    pub(crate) fn open(page: &Path) -> Self {
        // The driver takes a free loopback port, and says which.
        let mut command = Command::new("chromedriver");
        let mut driver = (command.arg("--port=0").stdout(Stdio::piped()).spawn())
            .expect("chromedriver is on the PATH");
        let mut lines =
            BufReader::new(driver.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        });
        let port = port.expect("chromedriver names its port");
        let mut browser = Self { driver, port, session: String::new() };

        // Containers have no room for the sandbox. No name resolves, so no page can use a network.
        let args = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1400,1000",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ];
        let wanted = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let session =
            browser.post("/session", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session = format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": format!("file://{}", page.display()) }));
        browser
    }

    /// Presses the browser's own button: `back` or `refresh`.
    pub(crate) fn press(&self, button: &str) {
        self.post(&format!("/{button}"), json!({}));
    }

    /// Takes the screen of a small phone, which is narrower than a window can be.
    pub(crate) fn become_phone(&self) {
        let screen =
            json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
    }

    pub(crate) fn become_desktop(&self) {
        self.devtools("Emulation.clearDeviceMetricsOverride", json!({}));
    }

    /// Has the user prefer `light` or `dark` colours.
    pub(crate) fn prefer(&self, scheme: &str) {
        let features = [json!({ "name": "prefers-color-scheme", "value": scheme })];
        self.devtools("Emulation.setEmulatedMedia", json!({ "features": features }));
    }

    /// Presses these keys one after another, wherever the focus is.
    pub(crate) fn type_keys(&self, keys: &[char]) {
        let stroke = |key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        let actions = Vec::from_iter(keys.iter().flat_map(stroke));
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
        );
    }

    /// Touches the middle of the first element that a CSS selector finds.
    pub(crate) fn tap(&self, selector: &str) {
        let script = "const element = document.querySelector(arguments[0]);
            element.scrollIntoView({ block: 'center' });
            const { x, y, width, height } = element.getBoundingClientRect();
            return { x: x + width / 2, y: y + height / 2 }";
        let point = self.run(script, selector);
        for (kind, points) in [("touchStart", json!([point])), ("touchEnd", json!([]))] {
            self.devtools(
                "Input.dispatchTouchEvent",
                json!({ "type": kind, "touchPoints": points }),
            );
        }
    }

    pub(crate) fn print(&self) {
        self.devtools("Page.printToPDF", json!({ "pageRanges": "1" }));
    }

    pub(crate) fn reload_without_scripts(&self) {
        self.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        self.press("refresh");
    }

    /// Fails unless the selector finds something on show, and all of that is within the screen.
    #[track_caller]
    pub(crate) fn assert_within_screen(&self, selector: &str) {
        let script = "const shown = [...document.querySelectorAll(arguments[0])]
                .filter((element) => element.checkVisibility());
            const isCut = (element) => element.getBoundingClientRect().right > innerWidth
                || element.scrollWidth > element.clientWidth + 1;
            return shown.length ? shown.filter(isCut).map((element) => element.textContent) : null";
        assert_eq!(self.run(script, selector), json!([]), "{selector}");
    }

    fn devtools(&self, command: &str, parameters: Value) {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }));
    }

    /// Clicks the first element that a CSS selector finds. To choose in a list, click the option.
    pub(crate) fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.find(selector)), json!({}));
    }

    /// Replaces the text of an input, key by key.
    pub(crate) fn fill(&self, selector: &str, text: &str) {
        const BACKSPACE: char = '\u{e003}';
        let old = self.run("return document.querySelector(arguments[0]).value.length", selector);
        let keys = BACKSPACE.to_string().repeat(old.as_u64().unwrap() as usize) + text;
        self.post(&format!("{}/value", self.find(selector)), json!({ "text": keys }));
    }

    /// The text of each element that a CSS selector finds and that is on show.
    pub(crate) fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])]
            .filter((element) => element.checkVisibility())
            .map((element) => element.textContent.trim())";
        serde_json::from_value(self.run(script, selector)).unwrap()
    }

    /// The result of a function body, which gets `argument` as `arguments[0]`.
    pub(crate) fn run(&self, script: &str, argument: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [argument] }))
    }

    /// Fails if a script threw, or if a page tried to load what it may not.
    #[track_caller]
    pub(crate) fn assert_no_errors(&self) {
        assert_eq!(self.post("/se/log", json!({ "type": "browser" })), json!([]));
    }

    fn find(&self, selector: &str) -> String {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        format!("/element/{}", found[ELEMENT].as_str().unwrap())
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut answer = self.request("POST", path, &body.to_string()).unwrap();
        assert!(
            answer["value"].get("error").is_none(),
            "{path} {body}: {}",
            answer["value"]["message"]
        );
        answer["value"].take()
    }

    fn request(&self, method: &str, path: &str, body: &str) -> std::io::Result<Value> {
        let Self { port, session, .. } = self;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, *port))?;
        // The limit only keeps a broken test from hanging.
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let head = format!("Host: 127.0.0.1:{port}\r\nContent-Length: {}", body.len());
        stream.write_all(
            format!("{method} {session}{path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes(),
        )?;

        let mut reader = BufReader::new(stream);
        let headers =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let length =
            |line: String| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok();
        let length: u64 = headers.filter_map(length).max().unwrap_or(0);
        Ok(serde_json::from_reader(reader.take(length))?)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if !self.session.is_empty() {
            _ = self.request("DELETE", "", "");
        }
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}
