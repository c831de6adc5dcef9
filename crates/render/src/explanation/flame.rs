//! A differential flame graph. A frame is as wide as the larger of its two sides, so that a
//! function that was removed is drawn too, and it is coloured only if its own cost changed.

use std::collections::BTreeMap;

use askama::Template;
use iron_verdict::BenchmarkProfile;

use super::words::{LONGEST_NAME, amount, title, whole};
use crate::document::Page;
use crate::text::clip;

/// A frame with a smaller share of the graph's width is left out, and so are deeper ones.
const NARROWEST: f64 = 0.0005;
const DEEPEST: usize = 80;

const SCRIPT: &str = include_str!("../../templates/flame.js");

#[derive(Template)]
#[template(path = "flame.html")]
struct Graphs {
    graphs: Vec<Graph>,
}

struct Graph {
    title: String,
    is_open: bool,
    rows: usize,
    frames: Vec<Frame>,
}

struct Frame {
    name: String,
    costs: String,
    class: &'static str,
    depth: usize,
    /// In per cent of the graph's width.
    left: f64,
    width: f64,
}

#[derive(Default)]
struct Node<'a> {
    own: Costs,
    /// With all that it calls.
    whole: Costs,
    width: f64,
    callees: BTreeMap<&'a str, Node<'a>>,
}

#[derive(Default)]
struct Costs {
    baseline: f64,
    candidate: f64,
}

/// Profiles that were read from a JSON report have no stacks, and get no graph.
pub(crate) fn add_flame_graphs(page: &mut Page, profiles: &[BenchmarkProfile]) {
    let drawn = profiles.iter().filter(|profile| !profile.candidate_stacks.is_empty());
    let graphs: Vec<_> =
        drawn.enumerate().map(|(at, profile)| Graph::of(profile, at == 0)).collect();
    if !graphs.is_empty() {
        Graphs { graphs }.render_into(&mut page.body).expect("a string takes any text");
    }
}

impl Graph {
    fn of(profile: &BenchmarkProfile, is_first: bool) -> Self {
        let mut root = Node::default();
        for stack in profile.baseline_stacks.keys().chain(
            profile.candidate_stacks.keys().filter(|s| !profile.baseline_stacks.contains_key(*s)),
        ) {
            let [baseline, candidate] = [&profile.baseline_stacks, &profile.candidate_stacks]
                .map(|stacks| stacks.get(stack).copied().unwrap_or_default());
            root.add(stack, &Costs { baseline, candidate });
        }
        let is_open = is_first || !profile.functions.is_empty();
        let mut graph = Self { title: title(profile), is_open, rows: 0, frames: Vec::new() };
        graph.draw(whole(profile), &root, (0, 0.0), root.width, profile);
        graph
    }

    fn draw(
        &mut self,
        name: &str,
        node: &Node<'_>,
        (depth, mut left): (usize, f64),
        full_width: f64,
        profile: &BenchmarkProfile,
    ) {
        if node.width <= NARROWEST * full_width || depth > DEEPEST {
            return;
        }
        // A function that changed is coloured only under the callers where it did.
        let change = node.own.candidate - node.own.baseline;
        let class = match profile.functions.iter().find(|function| function.name == name) {
            Some(function) if change / function.delta < 0.05 => "same",
            Some(function) if function.delta > 0.0 => "loss",
            Some(_) => "gain",
            None => "same",
        };
        let both = |costs: &Costs| {
            format!("{} → {}", amount(costs.baseline, profile), amount(costs.candidate, profile))
        };
        self.rows = self.rows.max(depth + 1);
        self.frames.push(Frame {
            name: clip(name, LONGEST_NAME).into_owned(),
            costs: format!("its own: {}; with its calls: {}", both(&node.own), both(&node.whole)),
            class,
            depth,
            left: 100.0 * left / full_width,
            width: 100.0 * node.width / full_width,
        });
        for (name, callee) in &node.callees {
            self.draw(name, callee, (depth + 1, left), full_width, profile);
            left += callee.width;
        }
    }
}

impl<'a> Node<'a> {
    fn add(&mut self, stack: &'a [String], costs: &Costs) {
        let (mut node, mut names) = (self, stack.iter());
        loop {
            node.whole.baseline += costs.baseline;
            node.whole.candidate += costs.candidate;
            node.width += costs.baseline.max(costs.candidate);
            let Some(name) = names.next() else { break };
            node = node.callees.entry(name).or_default();
        }
        node.own = Costs { ..*costs };
    }
}
