use serde_json::Value;

use crate::sandbox::{CHIP, Run, Sandbox};

#[test]
fn device_shows_the_chip_and_its_slug_in_every_form() {
    let sandbox = Sandbox::new();
    sandbox.iron(&["device"]).exits(0).reports("Test Chip 9 slug test-chip-9");
    for form in ["markdown", "html"] {
        sandbox.iron(&["device", "--report", form]).exits(0).reports(CHIP).reports("test-chip-9");
    }
    let report = sandbox.iron(&["device", "--json"]).exits(0).json();
    assert_eq!([&report["device"], &report["slug"]], [CHIP, "test-chip-9"]);
    assert_eq!(report["context"]["architecture"], std::env::consts::ARCH);
    assert_eq!(sandbox.iron(&["device", "--report", "json"]).json(), report);

    let named =
        |name| Run::of(sandbox.iron_command(&["device", "--json"]).env("IRON_DEVICE", name));
    let real = named("").exits(0).json();
    assert_ne!(real["device"], CHIP);
    assert_eq!(real["context"]["hardware_fingerprint"], report["context"]["hardware_fingerprint"]);
    assert_eq!(named("?!").exits(0).says("IRON_DEVICE").json()["slug"], Value::Null);
}

#[test]
fn device_shows_what_a_snapshot_records() {
    let config = "[context]\nos = 'Lab image 7'\nengine_version = { command = 'echo 0.7.0' }\n\
                  [[bench]]\nname = 'idle'\ncommand = 'true'\n";
    let sandbox = Sandbox::repository(&[("iron.toml", config)]);
    let context = sandbox.iron(&["device", "--json"]).exits(0).json()["context"].take();
    assert_eq!([&context["os"], &context["engine_version"]], ["Lab image 7", "0.7.0"]);
    sandbox.iron(&["snap", "--runs", "2", "-o", "out.json"]).exits(0);
    assert_eq!(sandbox.read_json("out.json")["context"], context);
    assert!(!context.to_string().contains(sandbox.folder.to_str().unwrap()));
}

#[test]
fn device_works_before_the_project_is_built() {
    let sandbox = Sandbox::new();
    sandbox.write("iron.toml", "context.engine_version = { command = './engine --version' }");
    sandbox.iron(&["device"]).exits(0).reports("test-chip-9").says("[context] is left out");
}

#[cfg(target_os = "linux")]
mod linux {
    use std::process::{Child, Command};

    use super::*;
    use crate::sandbox::eventually;

    /// Ends when its file is gone, and so with its sandbox, even if the test is killed first.
    const WAIT: &str = "touch started; while [ -e hold ]; do sleep 0.05; done";

    /// A process that is ended when dropped.
    struct Neighbour(Child);

    impl Neighbour {
        /// Returns once the command has made the file `started`.
        fn start(sandbox: &Sandbox, command: &mut Command) -> Self {
            sandbox.write("hold", "");
            let neighbour = Self(command.spawn().unwrap());
            eventually("the neighbour starts", || sandbox.path("started").exists());
            neighbour
        }
    }

    impl Drop for Neighbour {
        fn drop(&mut self) {
            _ = self.0.kill();
            _ = self.0.wait();
        }
    }

    /// The messages of one kind in a list of caveats.
    fn said(caveats: &Value, kind: &str) -> String {
        let of_kind = caveats.as_array().into_iter().flatten().filter(|c| c["kind"] == kind);
        of_kind.map(|caveat| caveat["message"].as_str().unwrap()).collect()
    }

    fn doctor(sandbox: &Sandbox, kind: &str) -> String {
        said(&sandbox.iron(&["doctor", "--json"]).exits(0).json()["findings"], kind)
    }

    fn snapshot(sandbox: &Sandbox, kind: &str) -> String {
        sandbox.iron(&["snap", "--runs", "2", "-o", "out.json"]).exits(0);
        said(&sandbox.read_json("out.json")["results"][0]["caveats"], kind)
    }

    fn project(command: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("iron.toml", format!("[[bench]]\nname = 'job'\ncommand = '{command}'\n"));
        sandbox
    }

    #[test]
    fn a_busy_neighbour_is_named_before_a_run_and_on_its_rows() {
        let sandbox = project("sleep 0.3");
        let spin = "printf updater > /proc/$$/comm; : > started; while [ -e hold ]; do :; done";
        let mut updater = Neighbour::start(&sandbox, sandbox.command("sh").args(["-c", spin]));
        // On a crowded machine it may take several tries to get a fifth of a core.
        for look in [doctor, snapshot] {
            eventually("it is named", || {
                let message = look(&sandbox, "busy_machine");
                message.contains("updater at ") && message.contains("% of a core")
            });
        }
        assert!(updater.0.try_wait().unwrap().is_none(), "iron must leave it running");
    }

    #[test]
    fn another_copy_of_the_benchmark_is_a_rival_until_it_ends() {
        let sandbox = project("sh job.sh");
        sandbox.write("job.sh", format!("if [ \"$1\" ]; then {WAIT}; fi"));
        let copy = Neighbour::start(&sandbox, sandbox.command("sh").args(["job.sh", "linger"]));
        sandbox.iron(&["doctor"]).exits(0).reports("rival Another copy of job.sh was running");
        assert!(snapshot(&sandbox, "rival_process").contains("job.sh"));
        drop(copy);
        assert!(!doctor(&sandbox, "rival_process").contains("job.sh"));
        assert!(!snapshot(&sandbox, "rival_process").contains("job.sh"));
    }

    #[test]
    fn another_iron_that_is_measuring_is_a_rival() {
        let elsewhere = project(WAIT);
        let snap = ["snap", "--runs", "1", "-o", "out.json"];
        let mut other = Neighbour::start(&elsewhere, &mut elsewhere.iron_command(&snap));
        assert!(doctor(&Sandbox::new(), "rival_process").contains("Another iron was measuring"));
        std::fs::remove_file(elsewhere.path("hold")).unwrap();
        assert!(other.0.wait().unwrap().success());
    }

    #[test]
    fn a_missing_gpu_is_named_and_the_processor_never_stands_in() {
        let sandbox = Sandbox::new();
        let without_gpu =
            |args: &[&str]| Run::of(sandbox.iron_command(args).env("CUDA_VISIBLE_DEVICES", "-1"));
        assert_eq!(without_gpu(&["device", "--gpu"]).exits(2).says("GPU").stdout, "");
        sandbox.write("iron.toml", "device = 'gpu'");
        without_gpu(&["device"]).exits(2).says("GPU");
        let findings = without_gpu(&["doctor", "--json"]).exits(0).json()["findings"].take();
        assert!(said(&findings, "unavailable").contains("GPU"));
    }
}
