//! Repositories as people and CI have them. In each, the base must be like the working tree.

use std::collections::BTreeSet;

use crate::sandbox::{Run, Sandbox, eventually};

/// Each run logs a checksum of the files that it sees, apart from those under `own`.
const CONFIG: &str =
    "runs = 2\nwarmup = 0\n[[bench]]\nname = 'b'\ncommand = 'sh bench.sh'\nformat = 'go'\n";
const HARNESS: &str = r#"
files=$(find . -name .git -prune -o -name own -prune -o -type f ! -name .gitmodules -print | sort)
echo $(cksum $files) >> "$HOME/log"
echo "BenchmarkA 10 1000 ns/op"
"#;

/// What the scripts below are written with. `use` makes a folder the one in which iron runs.
const PRELUDE: &str = r#"
save() { git add -A; git commit -qm change --allow-empty; }
start() { git init -qb main "$@"; mkdir -p own; echo 1 > own/version; save; }
branch() { git switch -qc work; echo 2 > own/version; save; }
library() { git init -qb main ~/$1; (cd ~/$1; echo $1 > code; save); }
submodule() { git submodule -q add file://$HOME/$1 $2; save; }
use() { pwd > ~/folder; }
clone() { git clone -q "$@" file://$PWD ~/clone; cd ~/clone; git branch -q main origin/main; use; }
git config --global protocol.file.allow always
git config --global uploadpack.allowFilter true
"#;

const AGAINST: [&str; 4] = ["bench", "--against", "main", "--strict"];

impl Sandbox {
    fn with_setup(script: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("iron.toml", CONFIG);
        sandbox.write("bench.sh", HARNESS);
        sandbox.script(&format!("use; {script}"));
        sandbox
    }

    #[track_caller]
    fn script(&self, script: &str) {
        Run::of(self.command("sh").args(["-ec", &format!("{PRELUDE}{script}")])).exits(0);
    }

    fn gate(&self) -> std::process::Command {
        let mut command = self.iron_command(&AGAINST);
        command.current_dir(self.read(self.home("folder")).trim_end());
        command
    }

    /// Runs the gate, and gives the files that both sides saw.
    #[track_caller]
    fn files_of_both_sides(&self) -> String {
        Run::of(&mut self.gate()).exits(0);
        let seen = BTreeSet::from_iter(self.take_log());
        assert_eq!(seen.len(), 1, "{seen:#?}");
        seen.into_iter().collect()
    }
}

#[track_caller]
fn files_after(script: &str) -> String {
    Sandbox::with_setup(script).files_of_both_sides()
}

#[test]
fn every_format_of_a_repository_is_read() {
    files_after("start --object-format=sha256; git tag v1; branch");
    files_after("start; branch; git update-index --split-index");
    files_after("git config --global feature.manyFiles true; start; branch");
    files_after("start --separate-git-dir ~/elsewhere; branch");
    files_after("start; branch; git worktree add -q --detach ~/linked; cd ~/linked; use");
    files_after(
        "start; branch; git clone -q --bare . ~/b; git -C ~/b worktree add -q ~/w work; cd ~/w; use",
    );
    // git has had reftable since 2.45. An older one ignores the variable.
    files_after(
        "export GIT_DEFAULT_REF_FORMAT=reftable; git config --global init.defaultRefFormat reftable; start; git tag v1; branch",
    );
}

#[test]
fn every_kind_of_clone_is_read() {
    for flags in
        ["--filter=blob:none", "--filter=tree:0", "--depth=2 --no-single-branch", "--reference ."]
    {
        files_after(&format!("start; branch; clone {flags}"));
    }
}

#[test]
fn a_sparse_checkout_stays_sparse_but_keeps_what_the_branch_moved() {
    let files = "mkdir in out; echo 1 > in/a; echo 1 > out/b; start; branch";
    let sandbox =
        Sandbox::with_setup(&format!("{files}; git sparse-checkout set --sparse-index in own"));
    assert!(!sandbox.files_of_both_sides().contains("out/b"));
    sandbox.script("git sparse-checkout disable");
    assert!(sandbox.files_of_both_sides().contains("out/b"));
    files_after(&format!("{files}; clone --filter=blob:none --sparse"));

    let moved =
        "mkdir -p own/old; echo 1 > own/old/a; echo 'cat own/*/a' >> bench.sh; start; branch
                 git mv own/old own/new; save; git sparse-checkout set own/new";
    files_after(&format!("sed -i.old '1s/^/set -e/' bench.sh; {moved}"));
}

#[test]
fn what_git_calls_clean_is_clean() {
    let script = r#"
        git config --global filter.upper.clean 'tr a-z A-Z'; git config --global filter.upper.smudge 'tr A-Z a-z'
        printf '%s\n' 'a eol=crlf' 'b ident' 'c filter=upper' 'd working-tree-encoding=UTF-16LE' > .gitattributes
        printf 'a\r\n' > a; echo '$Id$' > b; echo c > c; printf 'd\0' > d; echo e > e
        start; branch; rm a b c d; git checkout -q .
        git config core.fileMode false; chmod +x e; touch -t 200001010000 a b c d"#;
    let sandbox = Sandbox::with_setup(script);
    let index = || std::fs::read(sandbox.path(".git/index")).unwrap();
    let before = index();
    sandbox.files_of_both_sides();
    assert_eq!(index(), before);
    sandbox.write("c", "d\n");
    Run::of(&mut sandbox.gate()).exits(2).says("uncommitted");
}

const NESTED: &str = "library inner; library outer; library docs; (cd ~/outer; submodule inner in)
    start; submodule outer out; submodule docs docs; branch; clone;";

#[test]
fn the_base_has_the_same_submodules_and_needs_no_network_for_them() {
    let script = "git submodule -q update --init out; rm -rf ~/docs";
    let sandbox = Sandbox::with_setup(&format!("{NESTED} {script}"));
    let files = sandbox.files_of_both_sides();
    assert!(files.contains("out/code") && !files.contains("in/code") && !files.contains("docs"));
    sandbox.script(
        "cd ~/clone; git submodule -q update --init --recursive out; rm -rf ~/inner ~/outer",
    );
    assert!(sandbox.files_of_both_sides().contains("out/in/code"));
    sandbox.script("cd ~/clone; git submodule -q deinit out");
    assert!(!sandbox.files_of_both_sides().contains("out/code"));
}

/// The harness fails unless it finds a library somewhere under `own`.
const NEEDS_LIBRARY: &str =
    "echo 'grep -q lib own/*/code' >> bench.sh; library lib; start; submodule lib own/a; branch;";

#[test]
fn a_submodule_that_the_branch_changes_is_found() {
    let bump = "(cd ~/lib; echo lib2 > code; save); git submodule -q update --remote; save";
    let vendor = "git rm -q own/a; mkdir own/b; echo lib > own/b/code; save";
    for change in [
        format!(
            "{bump}; clone --recurse-submodules --shallow-submodules; git config --global --unset protocol.file.allow"
        ),
        "git mv own/a own/b; save; rm -rf ~/lib".into(),
        format!("{vendor}; rm -rf ~/lib"),
        format!("{vendor}; clone"),
    ] {
        let sandbox = Sandbox::with_setup(&format!("{NEEDS_LIBRARY} {change}"));
        sandbox.files_of_both_sides();
        sandbox.files_of_both_sides();
    }
    files_after(
        "library gone; start; submodule gone gone; branch; git rm -q gone; save; rm -rf ~/gone; clone",
    );
}

#[test]
#[ignore = "needs git-lfs"]
fn the_base_has_lfs_pointers_and_content_where_the_working_tree_does() {
    let files = "git lfs install --skip-repo; echo '*.bin filter=lfs -text' > .gitattributes
                 printf %5000s a > a.bin; printf %6000s b > b.bin; start; branch;";
    let sizes = |files: String| ["5000 ./a.bin", "6000 ./b.bin"].map(|file| files.contains(file));
    assert_eq!(sizes(files_after(&format!("{files} clone"))), [true, true]);

    let sandbox = Sandbox::with_setup(&format!("{files} export GIT_LFS_SKIP_SMUDGE=1; clone"));
    assert_eq!(sizes(sandbox.files_of_both_sides()), [false, false]);
    sandbox.script("cd ~/clone; git lfs install --skip-repo --skip-smudge; git lfs pull -I b.bin");
    assert_eq!(sizes(sandbox.files_of_both_sides()), [false, true]);
    sandbox.script("cd ~/clone; git lfs pull");
    assert_eq!(sizes(sandbox.files_of_both_sides()), [true, true]);
}

#[test]
fn the_base_gets_the_lock_files_that_the_branch_starts_to_track() {
    let script = "mkdir web; echo > web/package.json; start; branch
                  echo 1 > Cargo.lock; echo 1 > web/yarn.lock; save";
    assert!(files_after(script).contains("web/yarn.lock"));
}

#[test]
fn another_users_checkout_is_read_where_git_trusts_it() {
    let sandbox = Sandbox::with_setup("start; branch");
    // With this variable git acts as it does on another user's files, which only root could make.
    // libgit2 would refuse those, and the second variable makes it stand aside here too.
    let gate = || {
        let mut command = sandbox.gate();
        command
            .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
            .env("GIT_REPLACE_REF_BASE", "refs/replace/");
        command
    };
    Run::of(&mut gate()).exits(2).says("safe.directory");
    let trust = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory")];
    Run::of(gate().envs(trust).env("GIT_CONFIG_VALUE_0", sandbox.path("").components().as_path()))
        .exits(0);
}

#[test]
fn git_and_its_filters_end_with_iron() {
    for signal in ["-TERM", "-INT", "-KILL"] {
        let sandbox = Sandbox::with_setup(
            r#"echo 'a filter=slow' > .gitattributes; echo > a; start; branch
               git config filter.slow.smudge 'trap "" TERM; echo $$ > ~/new; mv ~/new ~/pid; exec sleep 600'"#,
        );
        let mut iron = sandbox.gate().spawn().unwrap();
        eventually("the filter starts", || sandbox.home("pid").exists());
        sandbox.script(&format!("kill {signal} {}", iron.id()));
        let state =
            format!("ps -o stat= -p {} | grep -qv Z", sandbox.read(sandbox.home("pid")).trim());
        eventually("the filter ends", || {
            !sandbox.command("sh").args(["-c", &state]).output().unwrap().status.success()
        });
        assert!(!iron.wait().unwrap().success());
        sandbox.script("git config --unset filter.slow.smudge");
        sandbox.files_of_both_sides();
    }
}
