//! Judges each use of a path by a watched run.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::mem;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use iron_program_diff::Difference;

use crate::contents::Contents;
use crate::footprint::name_of;
use crate::reason::Reason;
use crate::trace::{Stage, Trace};
use crate::trees::Trees;

/// Linux gives up on a path after this many symbolic links.
const MOST_LINKS: usize = 40;

/// Linux allows a script's interpreter to be a script this many times over.
const MOST_INTERPRETERS: usize = 4;

/// What the kernel makes up, which is the same to both sides.
const VIRTUAL_FOLDERS: [&str; 2] = ["/proc", "/sys"];

/// What a call does with a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    /// It asks whether the path exists, or for its size or age, which stand for its contents.
    Inspect,
    /// It opens a file, or a folder in order to list it.
    Read,
    Execute,
    /// It writes the file anew, whatever was there.
    Replace,
    /// It writes to a file, or makes one, and what is there already may matter.
    Update,
    /// It adds to a file, such as a log, and cannot read it.
    Append,
    /// It gives what is there another name, under which no difference would show.
    Move,
    Remove,
}

#[derive(Debug, Default)]
struct ProgramUse {
    /// How often it was opened and not then loaded as code.
    opens: usize,
    has_run: bool,
}

#[derive(Debug)]
pub(crate) struct Recorder {
    pub trees: Arc<Trees>,
    trace: Trace,
    /// What the run made itself, and so can hold no difference that it has not touched.
    made: HashSet<PathBuf>,
    /// The native files that differ, and that the run has used.
    programs: HashMap<PathBuf, ProgramUse>,
    /// The harness has run its last case.
    is_over: bool,
}

impl Recorder {
    pub(crate) fn new(trees: Arc<Trees>) -> Self {
        let (trace, made, programs) = Default::default();
        Self { trees, trace, made, programs, is_over: false }
    }

    pub(crate) fn add(&mut self, reason: Reason) {
        if !self.is_over {
            self.trace.add(reason);
        }
    }

    pub(crate) fn trace(&mut self) -> &mut Trace {
        &mut self.trace
    }

    pub(crate) fn begin_case(&mut self, case: String) {
        self.settle();
        self.is_over = false;
        self.trace.stages.push(Stage { case: Some(case), ..Stage::default() });
    }

    pub(crate) fn end_cases(&mut self) {
        self.settle();
        self.is_over = true;
    }

    /// Hands over what was recorded, and starts afresh.
    pub(crate) fn finish(&mut self) -> Trace {
        self.settle();
        mem::replace(self, Self::new(Arc::clone(&self.trees))).trace
    }

    /// A program that is read as data, or only asked for its size, differs wherever its bytes do.
    fn settle(&mut self) {
        let mut files = Vec::from_iter(self.programs.extract_if(|_, u| u.opens > 0 || !u.has_run));
        files.sort_by(|(one, _), (other, _)| one.cmp(other));
        for (file, _) in files {
            self.add(Reason::File(self.shown(&file)));
        }
    }

    /// Notes that a file which was opened has been mapped as code.
    pub(crate) fn note_loaded(&mut self, real: &Path) {
        if let Some(program) = self.programs.get_mut(real) {
            (program.opens, program.has_run) = (program.opens.saturating_sub(1), true);
        }
    }

    fn is_made(&self, real: &Path) -> bool {
        !self.made.is_empty() && real.ancestors().any(|path| self.made.contains(path))
    }

    /// Notes that a thread is about to use an absolute path.
    pub(crate) fn note(&mut self, thread: i32, path: &Path, access: Access) {
        let mut path = path.to_owned();
        for _ in 0..=MOST_INTERPRETERS {
            let real = self.resolve(thread, &path, access);
            self.note_real(&real, access);
            // The kernel opens a script's interpreter by itself.
            let interpreter = (access == Access::Execute).then(|| interpreter_of(&real)).flatten();
            let Some(interpreter) = interpreter else { return };
            path = Path::new("/proc/self/cwd").join(interpreter);
        }
    }

    /// The real path that a path leads to. Each symbolic link on the way is compared too.
    fn resolve(&mut self, thread: i32, path: &Path, access: Access) -> PathBuf {
        let reversed = |path: &Path| -> Vec<OsString> {
            let parts = path.components().rev().filter(|part| *part != Component::CurDir);
            parts.map(|part| part.as_os_str().to_owned()).collect()
        };
        let (mut real, mut rest, mut links) = (PathBuf::new(), reversed(path), 0);
        while let Some(part) = rest.pop() {
            if part == ".." {
                // The other tree may lack the folder that the path leaves again.
                self.note_real(&real.clone(), Access::Inspect);
                real.pop();
                continue;
            }
            let is_self = real == Path::new("/proc") && (part == "self" || part == "thread-self");
            real.push(if is_self { thread.to_string().into() } else { part });
            let Some(target) = fs::read_link(&real).ok().filter(|_| links < MOST_LINKS) else {
                continue;
            };
            if let Some((_, inner)) = self.trees.locate(&real)
                && !self.is_made(&real)
                && !self.trees.is_own(&real)
                && !self.trees.is_alias(&real)
                && !self.trees.is_same_link(inner)
            {
                self.add(Reason::File(inner.to_owned()));
            }
            // A pipe or a socket has no path. Removing a link leaves its target alone.
            if real.starts_with("/proc") && target.is_relative()
                || rest.is_empty() && matches!(access, Access::Remove | Access::Move)
            {
                break;
            }
            links += 1;
            real.pop();
            rest.extend(reversed(&target));
        }
        real
    }

    pub(crate) fn note_real(&mut self, real: &Path, access: Access) {
        let is_virtual = VIRTUAL_FOLDERS.iter().any(|folder| real.starts_with(folder));
        if is_virtual || is_bytecode(real) || self.trees.is_own(real) || self.is_made(real) {
            return;
        }
        let file = fs::metadata(real).ok();
        let is_folder = file.as_ref().is_some_and(fs::Metadata::is_dir);
        if file.as_ref().is_some_and(|file| !file.is_file() && !is_folder) {
            if is_pipe(real) && access != Access::Inspect && access != Access::Remove {
                self.add(Reason::unseen("it uses a named pipe that it did not make"));
            }
            return;
        }
        // This comes first even for a write, so that the trees are compared as they were built.
        let compared = self.trees.contents(real);
        let key = self.trees.locate(real).map_or(real, |(_, inner)| inner).to_owned();
        let is_write = !matches!(access, Access::Inspect | Access::Read | Access::Execute);
        if is_write && !(is_folder && matches!(access, Access::Update | Access::Replace)) {
            self.trace.footprint.written.insert(key.clone());
            if file.is_none() || matches!(access, Access::Replace | Access::Remove) {
                self.made.insert(real.into());
            }
        }
        if access == Access::Replace && !is_folder {
            return;
        }
        if access == Access::Move && is_folder {
            return self.add(Reason::unseen("it moves a folder that it did not make"));
        }
        if access == Access::Read || !is_folder && access != Access::Append {
            self.trace.footprint.used.insert(key.clone());
        }
        match compared.as_ref().map(|(_, contents)| &**contents) {
            Some(Contents::Same) => {}
            None | Some(Contents::Shared) => {
                let is_read = !is_folder && !matches!(access, Access::Remove | Access::Append);
                let Some(file) = file.filter(|_| is_read) else { return };
                if self.trees.is_written_lately(&file) {
                    self.add(Reason::Outside(name_of(real)));
                } else if compared.is_none() && access != Access::Inspect {
                    self.trace.footprint.read_outside.insert(key);
                }
            }
            Some(Contents::Folders { have_same_names }) => {
                let is_top = key.as_os_str().is_empty();
                if access == Access::Read && !have_same_names {
                    self.add(Reason::Listing(if is_top { ".".into() } else { key }));
                }
            }
            Some(Contents::Files | Contents::Programs(_)) if access == Access::Remove => {}
            Some(Contents::Programs(Difference::Unknown(cause))) => {
                self.add(Reason::Program { file: self.shown(real), cause: cause.to_string() });
            }
            Some(Contents::Programs(_)) if !is_write => {
                let program = self.programs.entry(real.into()).or_default();
                program.opens += usize::from(access == Access::Read);
                program.has_run |= access == Access::Execute;
            }
            Some(Contents::Kinds) if is_installers_record(&key) => {}
            Some(_) => self.add(Reason::File(self.shown(real))),
        }
    }

    fn shown(&self, real: &Path) -> PathBuf {
        self.trees.locate(real).map_or_else(|| name_of(real).into(), |(_, inner)| inner.into())
    }
}

/// Python looks at a module's source before it trusts the bytecode, so only the source counts.
fn is_bytecode(real: &Path) -> bool {
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    let is_tagged = [".cpython-", ".pypy"].iter().any(|tag| name.contains(tag));
    name == "__pycache__" || is_tagged && name.contains(".pyc")
}

/// An editable install leaves its record in the working tree alone, and pytest reads all such.
fn is_installers_record(inner: &Path) -> bool {
    inner.iter().any(|part| part.as_encoded_bytes().ends_with(b".egg-info"))
}

fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    let file = script.is_file().then(|| File::open(script).ok())??;
    file.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.lines().next()?.split_whitespace().next().map(PathBuf::from)
}

fn is_pipe(real: &Path) -> bool {
    cfg_select! {
        unix => fs::metadata(real)
            .is_ok_and(|file| std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type())),
        _ => real.starts_with(r"\\.\pipe"),
    }
}
