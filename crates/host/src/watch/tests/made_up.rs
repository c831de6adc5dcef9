//! Findings on a made-up `/proc` and `/sys`.

use super::*;
use crate::gpu::Throttle;
use crate::gpu::fake::FakeGpu;
use crate::system::fake::FakeRoot;

const IRON: u32 = 20;

/// init, a shell, iron, its launcher, and an updater that has been running for long.
fn machine() -> FakeRoot {
    let tree = FakeRoot::new(&[("proc/stat", "cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 9 9 9 9")]);
    process(&tree, 1, "init", 0, [0, 0]);
    process(&tree, 10, "bash", 1, [0, 0]);
    process(&tree, IRON, "iron", 10, [0, 0]);
    process(&tree, 21, "iron", IRON, [0, 0]);
    process(&tree, 30, "updater", 1, [5000, 0]);
    tree
}

fn process(tree: &FakeRoot, pid: u32, name: &str, parent: u32, [user, reaped]: [u32; 2]) {
    let flags = if name.starts_with("kworker") { 0x0020_0040 } else { 0x0040_0000 };
    let stat = format!(
        "{pid} ({name}) S {parent} 0 0 0 -1 {flags} 0 0 0 0 {user} 0 {reaped} 0 20 0 1 0 77 0"
    );
    tree.write(&format!("proc/{pid}/stat"), &stat);
}

fn cpu(tree: &FakeRoot, user: u32, steal: u32) {
    tree.write("proc/stat", &format!("cpu  {user} 0 0 0 0 0 0 {steal} 0 0"));
}

fn stall(tree: &FakeRoot, resource: &str, microseconds: u32) {
    let text = format!("some avg10=0.00 total={microseconds}\nfull avg10=0.00 total=0");
    tree.write(&format!("proc/pressure/{resource}"), &text);
}

fn sources_of(tree: &FakeRoot) -> Sources {
    sources(tree.root(), IRON, tree.root().path("meet"))
}

/// The findings for a window of exactly this length, in which `change` happens.
fn during(tree: &FakeRoot, seconds: f64, change: impl FnOnce()) -> Vec<Caveat> {
    let sources = sources_of(tree);
    let before = sources.snapshot(&Table::default());
    change();
    let taken = before.taken + Duration::from_secs_f64(seconds);
    rates::findings(&before, &Snapshot { taken, ..sources.snapshot(&before.processes) })
}

#[test]
fn busy_strangers_are_named_by_share_and_our_own_work_is_not() {
    let tree = machine();
    let findings = during(&tree, 2.0, || {
        process(&tree, 30, "updater", 1, [5126, 0]);
        process(&tree, 31, "cc1) R 1 (\x1b[2J", 30, [90, 0]);
        process(&tree, 32, "cc1) --password", 30, [90, 0]);
        process(&tree, 33, "clock", 1, [4, 0]);
        process(&tree, 34, "kworker/0:1", 2, [150, 0]);
        process(&tree, 21, "iron", IRON, [1, 400]);
        process(&tree, 22, "server", 21, [200, 0]);
        cpu(&tree, 911, 0);
    });
    let message = "Other processes were busy: cc1) at 90% of a core, updater at 63% of a core. \
                   Stop them or let them finish, then measure again.";
    assert_eq!(findings, [Caveat::new(CaveatKind::BusyMachine, message)]);
}

#[test]
fn time_that_no_process_accounts_for_is_an_unnamed_remainder() {
    let tree = machine();
    let findings = during(&tree, 1.0, || cpu(&tree, 80, 0));
    assert!(said(&findings, CaveatKind::BusyMachine).contains("hidden ones at 80% of a core"));
}

#[test]
fn the_time_of_our_orphans_is_no_remainder() {
    for reaped_by_init in [1100, 0] {
        let tree = machine();
        process(&tree, 22, "server", 21, [1000, 0]);
        let findings = during(&tree, 1.0, || {
            std::fs::remove_dir_all(tree.root().path("proc/22")).unwrap();
            process(&tree, 1, "init", 0, [0, reaped_by_init]);
            cpu(&tree, 100, 0);
        });
        assert_eq!(findings, []);
    }
}

#[test]
fn a_short_window_gives_no_rates() {
    let tree = machine();
    let findings = during(&tree, 0.1, || {
        process(&tree, 30, "updater", 1, [5010, 0]);
        cpu(&tree, 10, 10);
        tree.write("proc/vmstat", "pswpin 9000");
    });
    assert_eq!(findings, []);
}

#[test]
fn steal_is_a_share_of_the_time_wanted() {
    let steal = |user, stolen| {
        let tree = machine();
        said(&during(&tree, 2.0, || cpu(&tree, user, stolen)), CaveatKind::CpuSteal)
    };
    assert!(steal(150, 50).contains("25% of the time"));
    assert_eq!(steal(400, 6), "");
    assert_eq!(steal(0, 2), "");
}

#[test]
fn stalls_count_only_where_the_benchmark_does_not_explain_them() {
    let pressure = |is_ours: bool| {
        let tree = machine();
        let findings = during(&tree, 1.0, || {
            ["cpu", "memory", "io"].iter().for_each(|resource| stall(&tree, resource, 400_000));
            tree.write("proc/vmstat", "pgpgin 100000\npgfault 5000");
            if is_ours {
                tree.write("proc/21/io", "read_bytes: 100000000");
            } else {
                process(&tree, 30, "updater", 1, [5050, 0]);
            }
        });
        said(&findings, CaveatKind::Pressure)
    };
    assert!(pressure(false).contains("a processor 40% and for memory 40% and for the disk 40%"));
    assert_eq!(pressure(true), "");
}

#[test]
fn other_work_is_blamed_for_no_more_waiting_than_it_ran() {
    let tree = machine();
    stall(&tree, "cpu", 0);
    let findings = during(&tree, 1.0, || {
        stall(&tree, "cpu", 960_000);
        process(&tree, 30, "updater", 1, [5025, 0]);
    });
    assert!(said(&findings, CaveatKind::Pressure).contains("a processor 25% of the time"));
}

#[test]
fn swapping_is_found_and_old_swapping_is_not() {
    let tree = machine();
    let swap = || tree.write("proc/vmstat", "pswpin 1000\npswpout 3000");
    assert!(said(&during(&tree, 2.0, swap), CaveatKind::Swapping).contains("2000 pages a second"));
    assert_eq!(during(&tree, 2.0, swap), []);
}

#[test]
fn throttling_by_heat_and_by_quota_is_found() {
    for (groups, folder, limit) in [
        ("0::/pod/job", "sys/fs/cgroup/pod", ("cpu.max", "50000 100000")),
        ("2:cpu,cpuacct:/docker/1", "sys/fs/cgroup/cpu,cpuacct", ("cpu.cfs_quota_us", "50000")),
    ] {
        let tree = machine();
        let heat = "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count";
        tree.write(heat, "7");
        tree.write("proc/self/cgroup", groups);
        tree.write(&format!("{folder}/{}", limit.0), limit.1);
        assert_eq!(during(&tree, 1.0, || ()), []);
        let findings = during(&tree, 1.0, || {
            tree.write(heat, "8");
            tree.write(&format!("{folder}/cpu.stat"), "nr_periods 9\nnr_throttled 3");
        });
        let message = said(&findings, CaveatKind::Throttling);
        assert!(message.contains("was hot") && message.contains("CPU quota"), "{message}");
    }
}

#[test]
fn only_the_machines_own_battery_counts() {
    let tree = machine();
    let supply = |file, text| tree.write(&format!("sys/class/power_supply/{file}"), text);
    supply("mouse/type", "Battery");
    supply("mouse/scope", "Device");
    supply("mouse/status", "Discharging");
    supply("BAT0/type", "Battery");
    supply("BAT0/status", "Not charging");
    let mut watch = Watch::silent(sources_of(&tree));
    assert_eq!(watch.lap(&[]), []);
    supply("BAT0/status", "Discharging");
    assert!(said(&watch.lap(&[]), CaveatKind::Battery).contains("Plug it in"));
}

#[test]
fn a_free_clock_is_a_standing_condition() {
    let governor = "sys/devices/system/cpu/cpufreq/policy0/scaling_governor";
    let boost = "sys/devices/system/cpu/cpufreq/boost";
    let tree = FakeRoot::new(&[(governor, "schedutil"), (boost, "1")]);
    let message = said(&conditions::clock(&tree.root()), CaveatKind::FrequencyScaling);
    assert!(message.contains("schedutil") && message.contains(&format!("0 | sudo tee /{boost}")));
    tree.write(governor, "performance");
    tree.write(boost, "0");
    assert_eq!(conditions::clock(&tree.root()), []);
}

#[test]
fn an_editor_or_a_bare_interpreter_is_no_rival() {
    let tree = machine();
    let run = |pid: u32, executable: &str, command_line: &str| {
        process(&tree, pid, "any", 1, [0, 0]);
        tree.link(&format!("proc/{pid}/exe"), executable);
        tree.link(&format!("proc/{pid}/cwd"), "/made/up");
        tree.write(&format!("proc/{pid}/cmdline"), &command_line.replace(' ', "\0"));
    };
    let programs = ["/made/python3.12", "/made/up/bench.py", "/made/up/app"].map(PathBuf::from);
    let mut watch = Watch::silent(sources_of(&tree));
    run(40, "/made/vim", "vim bench.py");
    run(41, "/made/python3.12", "python3 -m pylint bench.py");
    run(42, "/elsewhere/app", "app");
    assert_eq!(watch.lap(&programs), []);
    run(43, "/made/python3.12", "python3 -u bench.py --token=abc");
    run(44, "/made/up/app (deleted)", "./app");
    let message = said(&watch.lap(&programs), CaveatKind::RivalProcess);
    assert!(message.starts_with("Another copy of app and of bench.py was running"), "{message}");
}

#[test]
fn an_iron_that_started_this_one_is_no_rival() {
    let tree = machine();
    let folder = tree.root().path("meet");
    let mut watch = Watch::announced(sources_of(&tree));
    let _ancestor = Presence::announce(&folder, 10).unwrap();
    assert_eq!(watch.lap(&[]), []);
    let stranger = Presence::announce(&folder, 30).unwrap();
    assert!(said(&watch.lap(&[]), CaveatKind::RivalProcess).contains("Another iron"));
    drop(stranger);
    assert_eq!(watch.lap(&[]).len(), 1, "it was there for part of this window");
    assert_eq!(watch.lap(&[]), []);
}

#[test]
fn other_users_of_the_gpu_and_its_throttling_are_found() {
    let (tree, gpu) = (machine(), FakeGpu::new());
    *gpu.processes.lock().unwrap() = [9001].into();
    let mut watch = Watch::silent(Sources { gpus: vec![gpu.clone()], ..sources_of(&tree) });
    // Our launcher, and an id from outside the container that may be our own server.
    *gpu.processes.lock().unwrap() = [21, 9002].into();
    assert_eq!(watch.lap(&[]), []);
    *gpu.processes.lock().unwrap() = [30, 9001].into();
    gpu.state.lock().unwrap().throttles.push(Throttle::Heat);
    let findings = watch.lap(&[]);
    assert!(said(&findings, CaveatKind::BusyGpu).contains(": one that iron cannot name, updater."));
    assert!(findings.contains(&Throttle::Heat.caveat()));
}

#[test]
fn a_listing_from_macos_is_read() {
    let table = Table::from_ps("  412     1 103:07.25 /Applications/Some App.app/Some App\nnoise");
    let process = table.get(412).unwrap();
    assert_eq!((process.stat.name.as_str(), process.stat.user_time), ("Some App", 618_725));
}
