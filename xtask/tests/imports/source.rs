//! The paths that one source file mentions.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path, such as `crate::rows::Rows`.
pub(crate) type Path = Vec<String>;

/// What a file says of other files, apart from its unit tests.
#[derive(Default)]
pub(crate) struct Source {
    /// The path behind each name that a `use` brings in.
    pub imports: BTreeMap<String, Path>,
    /// Every path that the file needs. A `pub use` only passes a name on, so it is not among them.
    pub mentions: Vec<Path>,
    /// The type and the name of each method that it offers to other files.
    pub methods: Vec<(String, String)>,
    /// The names of the functions and methods that it calls.
    pub calls: BTreeSet<String>,
}

impl Source {
    pub(crate) fn parse(text: &str) -> Self {
        let mut source = Self::default();
        source.scan(text.parse().expect("it is Rust"));
        source
    }

    fn scan(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let (mut rest, mut is_public, mut is_member) = (&tokens[..], false, false);
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group) if group.to_string() == "[cfg (test)]" => {
                    rest = rest.iter().position(ends_item).map_or(&[], |end| &rest[end + 1..]);
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) if word == "pub" => is_public = true,
                TokenTree::Ident(word) if word == "use" => {
                    let end = rest.iter().position(|token| is(token, ';')).unwrap_or(0);
                    self.import(Path::new(), &rest[..end], is_public);
                    rest = &rest[end..];
                }
                TokenTree::Ident(word) if word == "mod" => rest = rest.get(1..).unwrap_or(&[]),
                TokenTree::Ident(word) if word == "impl" => self.methods.extend(methods(rest)),
                TokenTree::Ident(word) if is_member => {
                    let is_call = matches!(rest.first(), Some(TokenTree::Group(_)));
                    self.calls.extend(is_call.then(|| word.to_string()));
                }
                TokenTree::Ident(word) => {
                    let mut path = vec![word.to_string()];
                    while let [one, two, TokenTree::Ident(next), after @ ..] = rest
                        && is(one, ':')
                        && is(two, ':')
                    {
                        path.push(next.to_string());
                        rest = after;
                    }
                    self.calls.extend(path[1..].last().cloned());
                    self.mentions.push(path);
                }
                _ => {}
            }
            is_public &= !ends_item(first);
            // Two dots are a range, or the rest of a struct.
            is_member = is(first, '.') && !is_member;
        }
    }

    /// Takes in one tree of a `use`, such as `rows::{self, Rows as Table}`.
    fn import(&mut self, mut path: Path, tree: &[TokenTree], is_public: bool) {
        let mut alias = None;
        for (at, token) in tree.iter().enumerate() {
            match token {
                TokenTree::Group(group) => {
                    let inside = Vec::from_iter(group.stream());
                    for branch in inside.split(|token| is(token, ',')).filter(|b| !b.is_empty()) {
                        self.import(path.clone(), branch, is_public);
                    }
                    return;
                }
                TokenTree::Ident(word) if word == "as" => {
                    alias = Some(tree[at + 1].to_string());
                    break;
                }
                TokenTree::Ident(word) if word == "self" && !path.is_empty() => {}
                _ if is(token, ':') => {}
                _ => path.push(token.to_string()),
            }
        }
        self.imports.extend(alias.or(path.last().cloned()).map(|name| (name, path.clone())));
        self.mentions.extend((!is_public).then_some(path));
    }
}

/// The methods that are not private in the `impl` block whose header starts here.
fn methods(block: &[TokenTree]) -> Vec<(String, String)> {
    let Some(TokenTree::Group(body)) = block.iter().find(|token| ends_item(token)) else {
        return Vec::new();
    };
    let mut depth = 0;
    let owner = block.iter().find(|token| {
        depth += i32::from(is(token, '<')) - i32::from(is(token, '>'));
        depth == 0 && matches!(token, TokenTree::Ident(_))
    });
    let items = Vec::from_iter(body.stream());
    let method = |item: &[TokenTree]| {
        let from = |word: &str| item.iter().skip_while(|t| t.to_string() != word).nth(1).cloned();
        from("pub").and(Some((owner?.to_string(), from("fn")?.to_string())))
    };
    items.split(ends_item).filter_map(method).collect()
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn ends_item(token: &TokenTree) -> bool {
    is(token, ';') || matches!(token, TokenTree::Group(g) if g.delimiter() == Delimiter::Brace)
}
