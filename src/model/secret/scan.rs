//! Finds the credentials in one value, which may be a URL, a shell line, a connection string or JSON in a string.

use std::ops::Range;

use heck::ToSnakeCase;

/// One credential in a text.
pub struct Hit<'a> {
    pub span: Range<usize>,
    /// The name that it stands under, if any.
    pub label: &'a str,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The fallback in `${NAME:-fallback}`.
    Fallback,
    /// Its name, place or prefix says what it is.
    Certain,
    /// It only looks random, as an id or a hash does too.
    Suspected,
}

/// Of those that are told by their form alone.
const SHORTEST_KEY: usize = 16;
const QUOTES: [char; 2] = ['"', '\''];

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// A name in lower case, with something other than a letter or digit between its words.
fn spaced(name: &str) -> String {
    let has = |case: fn(&u8) -> bool| name.as_bytes().iter().any(case);
    let is_one_case = name.is_ascii() && !(has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase));
    if is_one_case { name.to_ascii_lowercase() } else { name.to_snake_case() }
}

fn words_of(spaced: &str) -> impl Iterator<Item = &str> {
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether the last word of a name says that its value is a setting, whatever the words before it.
fn names_a_setting(name: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "file", "path", "dir", "url", "uri", "env", "var", "name", "id", "type", "mode", "method", "header",
        "limit", "ttl", "timeout", "size", "user", "username", "email", "host", "server", "endpoint",
        "provider", "scope", "scopes", "enabled", "sha", "commit", "ref", "rev",
    ];
    words_of(&spaced(name)).last().is_some_and(|last| WORDS.contains(&last))
}

/// Whether a variable, header, flag or query parameter of this name is meant for a credential.
pub fn is_credential_name(name: &str) -> bool {
    const ENDINGS: &[&str] =
        &["token", "secret", "password", "passwd", "passphrase", "apikey", "authorization", "cookie", "jwt"];
    const WORDS: &[&str] =
        &["key", "auth", "pat", "pass", "credential", "credentials", "bearer", "sig", "signature", "pw", "pwd", "dsn"];
    let is_credential = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    let spaced = spaced(name);
    words_of(&spaced).any(is_credential) && words_of(&spaced).next() != Some("no") && !names_a_setting(name)
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// Whether text has the form of a key that a well-known service hands out.
fn is_known_token(text: &str) -> bool {
    #[rustfmt::skip]
    const PREFIXES: &[&str] = &[
        "sk-", "sk_", "rk_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA",
        "AIza", "eyJ", "hf_", "ntn_", "lin_api_", "sbp_", "figd_", "tvly-", "pplx-",
    ];
    text.len() >= SHORTEST_KEY
        && text.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        && PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

fn looks_random(text: &str) -> bool {
    let is_mixed = |run: &str| {
        run.len() >= SHORTEST_KEY
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    let is_uuid = || text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    text.len() >= SHORTEST_KEY
        && text.chars().all(|c| is_name_character(c) || matches!(c, '+' | '/' | '=' | '.'))
        && (is_uuid() || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_mixed))
}

/// Whether text is no credential under any name: a switch, a path, or a placeholder that a client fills in.
fn is_harmless(text: &str) -> bool {
    let is_path = ["~/", "./", "../"].iter().any(|start| text.starts_with(start))
        || text.get(1..3) == Some(":\\")
        || (text.starts_with('/') && text[1..].contains('/') && !text.contains(['+', '=']));
    text.is_empty()
        || is_path
        || is_among(text, &["true", "false", "yes", "no", "on", "off", "none", "oauth", "0", "1"])
        || ["${", "{env:", "{file:"].iter().any(|opening| text.contains(opening))
}

fn without_scheme(value: &str) -> Option<&str> {
    value
        .split_once(' ')
        .filter(|(scheme, _)| is_among(scheme, &["Bearer", "Basic", "Token", "Bot", "ApiKey"]))
        .map(|(_, rest)| rest)
}

/// The text up to the first character that ends it.
fn until(text: &str, ends: impl Fn(char) -> bool) -> &str {
    text.split(ends).next().unwrap_or(text)
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || QUOTES.contains(&c)
}

fn atoms(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !is_name_character(c) && c != '.')
}

/// The credentials in `text`, from left to right. `name` is its variable, header or flag, or empty.
pub fn scan<'a>(name: &'a str, text: &'a str) -> Vec<Hit<'a>> {
    // Most values are one plain word, in which there is no more to find than this.
    let is_one_word = text.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'=' | b':' | b'"' | b'\''));
    let has_telling_form = || text.len() >= SHORTEST_KEY && (looks_random(text) || atoms(text).any(is_known_token));
    if is_one_word && (name.is_empty() || !is_credential_name(name)) && !has_telling_form() {
        return Vec::new();
    }
    let mut scan = Scan { name, text, hits: Vec::new(), paths_end: 0 };
    match without_scheme(text) {
        Some(token) if is_credential_name(name) || !token.contains(' ') => scan.add(name, token, Kind::Certain),
        _ if is_credential_name(name) => scan.add(name, text, Kind::Certain),
        _ => {}
    }
    let separators = || memchr::memchr2_iter(b'=', b':', text.as_bytes());
    separators().filter(|at| text[*at..].starts_with("://")).for_each(|at| scan.url(at));
    separators().for_each(|at| scan.pair(at));
    scan.words();
    atoms(text).filter(|atom| is_known_token(atom)).for_each(|token| scan.add("", token, Kind::Certain));

    // Of hits that overlap, the surest stays, and of those the widest.
    scan.hits.sort_by_key(|hit| (hit.kind, std::cmp::Reverse(hit.span.len())));
    let mut kept: Vec<Hit<'a>> = Vec::new();
    for hit in scan.hits {
        let at = kept.partition_point(|other| other.span.end <= hit.span.start);
        if kept.get(at).is_none_or(|next| hit.span.end <= next.span.start) {
            kept.insert(at, hit);
        }
    }
    kept
}

struct Scan<'a> {
    name: &'a str,
    text: &'a str,
    hits: Vec<Hit<'a>>,
    /// Where the last URL ends. The path of a URL inside it has been read with its own.
    paths_end: usize,
}

impl<'a> Scan<'a> {
    /// `value` is a slice of the text.
    fn add(&mut self, label: &'a str, value: &'a str, kind: Kind) {
        if !is_harmless(value) {
            self.hits.push(Hit {
                span: self.text.substr_range(value).expect("it is a slice of the text").into(),
                label,
                kind,
            });
        }
    }

    /// The URL whose `://` is here. Its query is read as pairs.
    fn url(&mut self, at: usize) {
        let rest = &self.text[at + 3..];
        let authority = until(rest, |c| ends_word(c) || c == '/' || c == '?');
        if let Some((userinfo, _)) = authority.rsplit_once('@') {
            let is_web = self.text[..at].trim_end_matches('s').ends_with("http");
            match userinfo.split_once(':').unwrap_or((userinfo, "")) {
                (user, "") if is_web => self.add("", user, Kind::Certain),
                (_, password) => self.add("password", password, Kind::Certain),
            }
        }
        if at >= self.paths_end {
            let path = until(&rest[authority.len()..], ends_word);
            self.paths_end = at + 3 + authority.len() + path.len();
            atoms(path).filter(|atom| looks_random(atom)).for_each(|atom| self.add("", atom, Kind::Suspected));
        }
    }

    /// The `name=value`, `"name": "value"` or `${name:-value}` whose separator is here.
    fn pair(&mut self, at: usize) {
        if self.hits.last().is_some_and(|hit| hit.span.contains(&at)) {
            return;
        }
        let (left, right) = (self.text[..at].trim_end_matches(QUOTES), &self.text[at + 1..]);
        let before = left.trim_end_matches(is_name_character);
        let label = &left[before.len()..];
        if before.ends_with("${") {
            let fallback = until(right.strip_prefix('-').unwrap_or_default(), |c| c == '}');
            let is_sure = |name| scan(name, fallback).iter().any(|hit| hit.kind == Kind::Certain);
            if !fallback.contains("${") && (is_sure(label) || is_sure(self.name)) {
                self.add(label, fallback, Kind::Fallback);
            }
            return;
        }
        // After these, a colon belongs to a host's port or an image's tag.
        let is_address = self.text[at..].starts_with(':') && before.ends_with(['/', '.', '@']);
        if is_address || right.starts_with("//") || !is_credential_name(label) {
            return;
        }
        let is_header_line = before.is_empty() && self.text[at..].starts_with(':');
        let is_all = before.is_empty() && !right.contains(char::is_whitespace);
        let right = if self.text[at..].starts_with(':') { right.trim_start() } else { right };
        let quote = right.chars().next().filter(|c| QUOTES.contains(c));
        let value = right.trim_start_matches(QUOTES);
        let value = without_scheme(value).unwrap_or(value);
        let value = match (quote, before.chars().last()) {
            (Some(quote), _) => until(value, |c| c == quote),
            _ if is_header_line || is_all => value,
            (_, Some('?' | '&')) => until(value, |c| ends_word(c) || c == '&' || c == '#'),
            (_, Some(';')) => until(value, |c| c == ';'),
            _ => until(value, ends_word).trim_end_matches([';', ',']),
        };
        self.add(label, value, Kind::Certain);
    }

    /// The word after a flag such as `--token` or after `Bearer`, and any that looks random.
    fn words(&mut self) {
        let mut previous = "";
        for word in self.text.split(ends_word).filter(|word| !word.is_empty()) {
            let flag = Some(previous).filter(|flag| is_flag(flag) && !word.starts_with('-'));
            // Base64 may end in `=`.
            let pair = word.split_once('=').filter(|(name, value)| {
                name.chars().all(is_name_character) && !value.trim_start_matches('=').is_empty()
            });
            let (label, value) = pair.unwrap_or((flag.unwrap_or(self.name), word));
            match flag.filter(|flag| is_credential_name(flag)) {
                _ if previous == "Bearer" => self.add("", word, Kind::Certain),
                Some(flag) => self.add(flag, word.trim_end_matches(';'), Kind::Certain),
                None if looks_random(value) && !names_a_setting(label) => self.add(label, value, Kind::Suspected),
                None => {}
            }
            previous = word;
        }
    }
}

pub fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.chars().all(is_name_character)
}
