//! One tab of a new browser, and the steps that are taken in it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use reflex_sandbox::{Piped, Session};
use reflex_schema::{Image, SymptomKind};
use serde_json::{Value, json};
use url::Url;

use super::devtools::Devtools;
use super::outline::{Outline, TEXT};
use super::recorder::{Recorder, Seen, is_local, text};
use super::step::{Key, Step, Target};
use super::symptom::Symptom;

pub const WINDOW: Step = Step::Resize { width: 1280, height: 800 };
/// Empty if npm had not installed it when Reflex was built.
pub const AXE: &str = include_str!(concat!(env!("OUT_DIR"), "/axe.js"));
const INSPECT: &str = include_str!("inspect.js");
/// With only a loopback, Chromium tells pages that they are offline, and many then fetch nothing.
const ONLINE: &str = "Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })";

/// A step has ended when the page has done nothing for this long,
const QUIET: Duration = Duration::from_millis(100);
/// or else after this long.
const MAX_BUSY: Duration = Duration::from_secs(10);
const MAX_LOADING: Duration = Duration::from_secs(60);
const WAIT_FOR_TARGET: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);
/// Of one screenshot's Base64 text.
const MAX_SCREENSHOT_BYTES: usize = 400 << 10;

pub struct Page {
    devtools: Devtools,
    origin: String,
}

impl Page {
    /// A tab of `chromium`, for the application on `port`.
    pub fn new(session: &Session, chromium: Piped, port: u16) -> Result<Self> {
        let origin = format!("http://localhost:{port}");
        let secrets = session.secrets().clone();
        let mut devtools = Devtools::new(chromium, secrets, Recorder::new(&origin));
        devtools.call("Browser.setDownloadBehavior", json!({ "behavior": "deny" }))?;
        let tab =
            devtools.call("Target.createTarget", json!({ "url": "about:blank" }))?["targetId"]
                .take();
        let attach = json!({ "targetId": tab, "flatten": true });
        devtools.session =
            Some(devtools.call("Target.attachToTarget", attach)?["sessionId"].take());
        devtools.recorder.frame = tab;
        for domain in ["Accessibility", "Inspector", "Page", "Runtime", "Network"] {
            devtools.call(&format!("{domain}.enable"), json!({}))?;
        }
        devtools.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": ONLINE }))?;
        devtools.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }))?;
        let mut page = Self { devtools, origin };
        page.begin(&WINDOW)?;
        Ok(page)
    }

    pub fn version(&mut self) -> Result<String> {
        Ok(text(&self.devtools.call("Browser.getVersion", json!({}))?["product"]).replace('/', " "))
    }

    pub fn is_lost(&self) -> bool {
        self.devtools.is_lost
    }

    /// Takes the step, and waits until the page has come to rest.
    pub fn perform(&mut self, step: &Step) -> Result<()> {
        let started = Instant::now();
        self.begin(step)?;
        self.settle(started)?;
        // There is one tab, so what asked for another opens here.
        let popup = self.devtools.recorder.popup.take().and_then(|url| Url::parse(&url).ok());
        if let Some(url) = popup.filter(is_local) {
            self.devtools.call("Page.bringToFront", json!({}))?;
            self.devtools.call("Page.navigate", json!({ "url": url.as_str() }))?;
            self.settle(started)?;
        }
        Ok(())
    }

    /// What has happened since this was last emptied.
    pub fn seen(&mut self) -> &mut Seen {
        &mut self.devtools.recorder.seen
    }

    /// Lets the page run on.
    pub fn wait(&mut self, time: Duration) -> Result<()> {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()) {
            self.devtools.listen(left)?;
        }
        Ok(())
    }

    /// Its first lines, as many as `most`.
    pub fn outline(&mut self, most: usize) -> Result<Outline> {
        // The whole tree comes in one call, and each branch in one of its own.
        let elements =
            self.evaluate("document.querySelectorAll('*').length")?.as_u64().unwrap_or(0);
        let is_large = elements as usize / 2 > most;
        let nodes = match is_large {
            true => {
                vec![self.devtools.call("Accessibility.getRootAXNode", json!({}))?["node"].take()]
            }
            false => nodes_of(self.devtools.call("Accessibility.getFullAXTree", json!({}))?),
        };
        let fetch = |id: &Value| match is_large {
            true => self
                .devtools
                .call("Accessibility.getChildAXNodes", json!({ "id": id }))
                .map(nodes_of),
            false => Ok(Vec::new()),
        };
        Outline::new(nodes, fetch, most, &self.origin)
    }

    /// That the page shows `words`, as a symptom, if a person can read them there.
    pub fn showing(&mut self, words: &str) -> Result<Option<Symptom>> {
        let words = reflex_schema::one_line(words);
        let found = self.evaluate(&format!("reflex.shows({})", json!(words)))?;
        Ok(found["lines"].as_str().map(|lines| {
            let path = text(&found["path"]);
            // However much of a line is quoted, it is the same symptom.
            let identity = format!("{path} shows “{lines}”");
            Symptom::new(SymptomKind::Content, ("", &identity), &format!("{path} shows “{words}”"))
        }))
    }

    pub fn screenshot(&mut self) -> Result<Image> {
        for quality in [75, 40, 10] {
            let wish = json!({ "format": "jpeg", "quality": quality });
            let taken = self.devtools.call("Page.captureScreenshot", wish)?;
            if let Some(base64) =
                taken["data"].as_str().filter(|it| it.len() <= MAX_SCREENSHOT_BYTES)
            {
                return Ok(Image {
                    media_type: "image/jpeg".to_owned(),
                    base64: base64.to_owned(),
                });
            }
        }
        bail!("The screenshot is over {} KiB. Make the window smaller", MAX_SCREENSHOT_BYTES >> 10)
    }

    fn begin(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Open { path } => {
                let url = Url::parse(&self.origin)?.join(path).ok();
                let url = url.filter(|url| url.origin().ascii_serialization() == self.origin);
                let url =
                    url.context("Only the application can be opened. Give a path, such as /")?;
                self.devtools.call("Page.navigate", json!({ "url": url.as_str() }))?;
            }
            Step::Click { target } => {
                let point = self.call_on(target, "point", "")?;
                for event in ["mouseMoved", "mousePressed", "mouseReleased"] {
                    let button = if event == "mouseMoved" { "none" } else { "left" };
                    let mouse = json!({
                        "type": event, "x": point["x"], "y": point["y"], "button": button, "clickCount": 1,
                    });
                    self.devtools.call("Input.dispatchMouseEvent", mouse)?;
                }
            }
            Step::Type { target, text } => match self.call_on(target, "prepare", text)? == true {
                true if text.is_empty() => self.press(Key::Delete)?,
                true => drop(self.devtools.call("Input.insertText", json!({ "text": text }))?),
                false => {}
            },
            Step::Press { key } => self.press(*key)?,
            Step::Resize { width, height } => {
                let size = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
                self.devtools.call("Emulation.setDeviceMetricsOverride", size)?;
            }
            Step::Audit => {
                self.inspect(SymptomKind::Layout, "reflex.layout()")?;
                if !AXE.is_empty() {
                    if self.evaluate("typeof globalThis.axe?.run")? != "function" {
                        self.evaluate(&format!("{AXE};0"))?;
                    }
                    self.inspect(SymptomKind::Accessibility, "reflex.accessibility()")?;
                }
            }
        }
        Ok(())
    }

    fn settle(&mut self, since: Instant) -> Result<()> {
        let (mut loaded, mut has_painted) = (Instant::now(), false);
        while loaded.elapsed() < MAX_BUSY && since.elapsed() < MAX_LOADING {
            if self.devtools.recorder.is_loading {
                loaded = Instant::now();
            }
            if self.devtools.recorder.idle_for(since) < QUIET {
                has_painted = false;
                self.devtools.listen(POLL)?;
            } else if has_painted {
                break;
            } else {
                // Silence may only mean that its scripts are busy. This fails if it then navigates.
                let painted = self.evaluate("reflex.painted()");
                has_painted = if self.is_lost() { painted.map(|_| true)? } else { true };
            }
        }
        Ok(())
    }

    fn press(&mut self, key: Key) -> Result<()> {
        const SHIFT: u8 = 8;
        let (code, number, text) = key.event();
        let name = if key == Key::Space { " " } else { &code };
        let modifiers = if key == Key::ShiftTab { SHIFT } else { 0 };
        for (event, text) in [("keyDown", text), ("keyUp", "")] {
            let stroke = json!({
                "type": event, "key": name, "code": code, "windowsVirtualKeyCode": number,
                "text": text, "modifiers": modifiers,
            });
            self.devtools.call("Input.dispatchKeyEvent", stroke)?;
        }
        Ok(())
    }

    fn inspect(&mut self, kind: SymptomKind, expression: &str) -> Result<()> {
        for fault in self.evaluate(expression)?.as_array().into_iter().flatten() {
            let identity = (text(&fault["rule"]), text(&fault["element"]));
            let symptom = Symptom::new(kind, identity, text(&fault["summary"]));
            self.devtools.recorder.seen.notice(symptom.with_detail(text(&fault["detail"])));
        }
        Ok(())
    }

    /// Calls one of inspect.js's functions on an element, which may be yet to appear or to be
    /// uncovered. Text that it returns is a refusal.
    fn call_on(&mut self, target: &Target, function: &str, argument: &str) -> Result<Value> {
        let started = Instant::now();
        loop {
            let outcome = match self.find(target)? {
                Some(node) => self.call_on_node(&node, function, argument)?,
                None => json!("The page does not have it"),
            };
            let Some(refusal) = outcome.as_str() else { return Ok(outcome) };
            ensure!(started.elapsed() < WAIT_FOR_TARGET, "Cannot use {target}. {refusal}");
            self.wait(QUIET)?;
        }
    }

    /// The browser is much the quicker to search, but wants a name exactly as the page has it.
    fn find(&mut self, target: &Target) -> Result<Option<Value>> {
        if target.role != TEXT && !target.name.is_empty() {
            let root = self.devtools.call("Accessibility.getRootAXNode", json!({}))?;
            let (within, Target { role, name, .. }) = (&root["node"]["backendDOMNodeId"], target);
            let query = json!({ "backendNodeId": within, "role": role, "accessibleName": name });
            let found = nodes_of(self.devtools.call("Accessibility.queryAXTree", query)?);
            if let Some(node) =
                found.iter().filter(|node| node["ignored"] != true).nth(target.index())
            {
                return Ok(Some(node["backendDOMNodeId"].clone()));
            }
        }
        Ok(self.outline(usize::MAX)?.find(target).cloned())
    }

    fn call_on_node(&mut self, node: &Value, function: &str, argument: &str) -> Result<Value> {
        let wanted = json!({ "backendNodeId": node, "executionContextId": self.world()? });
        let object = self.devtools.call("DOM.resolveNode", wanted)?["object"]["objectId"].take();
        let body = format!("{INSPECT}; return reflex.{function}(this, argument)");
        let call = json!({
            "objectId": object,
            "functionDeclaration": format!("function (argument) {{ {body} }}"),
            "arguments": [{ "value": argument }],
            "returnByValue": true,
        });
        value_of(self.devtools.call("Runtime.callFunctionOn", call)?)
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let script = json!({
            "expression": format!("{INSPECT};{expression}"),
            "contextId": self.world()?,
            "awaitPromise": true,
            "returnByValue": true,
        });
        value_of(self.devtools.call("Runtime.evaluate", script)?)
    }

    fn world(&mut self) -> Result<Value> {
        let world = json!({ "frameId": self.devtools.recorder.frame, "worldName": "reflex" });
        Ok(self.devtools.call("Page.createIsolatedWorld", world)?["executionContextId"].take())
    }
}

fn nodes_of(mut reply: Value) -> Vec<Value> {
    reply["nodes"].as_array_mut().map(std::mem::take).unwrap_or_default()
}

fn value_of(mut result: Value) -> Result<Value> {
    if let Some(details) = result.get("exceptionDetails") {
        bail!("The page cannot be inspected: {}", text(&details["exception"]["description"]));
    }
    Ok(result["result"]["value"].take())
}
