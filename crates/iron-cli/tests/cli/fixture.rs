//! A project whose "timings" are read from a file, so that no test depends on the clock.

use crate::sandbox::Sandbox;

/// Each run prints its checkout's `times` as Go would, each scaled by `$SLOWDOWN` per cent, and
/// logs which commit's code it was.
pub(crate) const HARNESS: &str = r#"
cat version >> "$HOME/log"
while read -r name time; do
    echo "Benchmark$name 10 $((time * ${SLOWDOWN:-100} / 100)) ns/op"
done < times
"#;

pub(crate) const CONFIG: &str = r#"
[[bench]]
name = "codec"
command = "sh bench.sh"
format = "go"
"#;

/// The project on `main`, where both of its rows take 1000 ns.
pub(crate) fn project() -> Sandbox {
    Sandbox::repository(&[
        ("iron.toml", CONFIG),
        ("bench.sh", HARNESS),
        ("version", "base\n"),
        ("times", "Encode 1000\nDecode 1000\n"),
    ])
}

/// The same, with a committed baseline.
pub(crate) fn project_with_baseline() -> Sandbox {
    let sandbox = project();
    sandbox.iron(&["snap", "--baseline"]).exits(0);
    sandbox.commit(&[]);
    sandbox
}

impl Sandbox {
    /// A new branch on which Encode takes this long.
    pub(crate) fn branch_with_encode(&self, time: u32) {
        self.git(&["switch", "-qc", "work"]);
        self.commit(&[("version", "work\n"), ("times", &format!("Encode {time}\nDecode 1000\n"))]);
    }

    /// The lines that the runs have logged since this was last asked.
    pub(crate) fn take_log(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.home("log")).unwrap_or_default();
        self.write(self.home("log"), "");
        log.lines().map(String::from).collect()
    }

    /// A folder outside git with one benchmark, `b`, that has these keys.
    pub(crate) fn with_bench(keys: &str) -> Self {
        let sandbox = Self::new();
        sandbox
            .write("iron.toml", format!("runs = 2\nwarmup = 0\n[[bench]]\nname = \"b\"\n{keys}"));
        sandbox
    }

    /// Runs `iron bench`, and gives the results that it saved.
    #[track_caller]
    pub(crate) fn measure(&self, code: i32) -> (crate::sandbox::Run, serde_json::Value) {
        let run = self.iron(&["bench", "--no-diff", "--json", "out.json"]).exits(code);
        (run, self.read_json("out.json")["results"].take())
    }
}
