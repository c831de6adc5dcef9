//! Which changes to a Python module reach a script.

use std::process::Command;
use std::sync::LazyLock;

use crate::sides::Sides;

/// A version manager's stand-in takes far longer to start than Python does.
static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let asked = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    String::from_utf8(asked.unwrap().stdout).unwrap().trim().to_owned()
});

const KERNELS: &str = r#"
"""Kernels."""
import functools

ROUNDS = 20
HANDLERS = []

def register(function):
    HANDLERS.append(function)
    return function

def kept(steps=10):
    """Counts."""
    return sum(range(steps))

@functools.lru_cache(maxsize=None)
def edited():
    return sum(range(2000))

@register
def handler():
    return 2100

def probing():
    return hasattr(Shape, "slow")

def documented():
    return len(kept.__doc__)

class Shape:
    def area(self):
        return 2200
"#;

fn edited(old: &str, new: &str) -> Sides {
    Sides::with(&[("kernels.py", KERNELS), ("use.py", "import sys, kernels\nexec(sys.argv[1])")])
        .edit("kernels.py", old, new)
}

fn python(code: &str) -> String {
    format!("{} use.py '{code}'", *PYTHON)
}

#[test]
#[ignore = "needs Python"]
fn comments_and_new_definitions_reach_nobody() {
    let all = python("kernels.kept(), kernels.edited(), kernels.probing(), kernels.Shape().area()");
    edited("ROUNDS", "# One.\n\nROUNDS").edit("extra.py", "", "1").spares(&all);
    edited("", "\ndef cube(side: int = 2):\n    return side**3\n").spares(&all);
    edited("", "\nclass Cube:\n    def volume(self):\n        return 8\n").spares(&all);
    edited("Counts.", "Adds up.").spares(&all).reaches(&python("kernels.documented()"), "__doc__");
}

#[test]
#[ignore = "needs Python"]
fn a_changed_function_reaches_its_callers() {
    edited("2000", "4000")
        .spares(&python("kernels.kept()"))
        .reaches(&python("kernels.edited()"), "runs edited in kernels.py")
        .reaches(&python("import _thread, time; done = []; _thread.start_new_thread(lambda: done.append(kernels.edited()), ())\nwhile not done: time.sleep(0.01)"), "runs edited")
        .reaches(&python("import inspect; inspect.getsource(kernels.kept)"), "uses kernels.py");
    edited("2100", "1").spares(&python("")).reaches(&python("kernels.HANDLERS[0]()"), "handler");
    edited("2200", "1").reaches(&python("kernels.Shape().area()"), "Shape.area");
    edited("steps=10", "steps=99").reaches(&python("kernels.kept()"), "kept");
}

#[test]
#[ignore = "needs Python"]
fn what_runs_at_import_reaches_every_importer() {
    for (old, new) in [
        ("= 20", "= 20.0"),
        ("maxsize=None", "maxsize=0"),
        ("steps=10", "steps=int(10)"),
        ("", "\n@register\ndef another():\n    pass\n"),
        ("", "    def __eq__(self, other):\n        return True\n"),
    ] {
        edited(old, new).reaches(&python(""), "imports kernels.py");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_new_name_reaches_the_code_that_may_notice_it() {
    edited("", "    def slow(self):\n        pass\n")
        .spares(&python("kernels.kept()"))
        .reaches(&python("kernels.probing()"), "`slow`")
        .reaches(&format!("{} -c 'import kernels; dir(kernels.Shape)'", *PYTHON), "`dir`");
}

#[test]
#[ignore = "needs Python"]
fn a_new_module_reaches_what_imports_it_or_lists_its_folder() {
    edited("", "")
        .edit("json.py", "", "")
        .reaches(&python("import json"), "json.py")
        .reaches(&python("import os; os.listdir(\".\")"), "lists ./");
}

#[test]
#[ignore = "needs Python"]
fn a_python_without_the_hook_sees_a_file_that_differs_behind_its_bytecode() {
    edited("2000", "4000")
        .build("python3 -m compileall -q .")
        .reaches(&format!("{} -E use.py ''", *PYTHON), "uses kernels.py")
        .reaches(&python("kernels.edited()"), "runs edited");
}
