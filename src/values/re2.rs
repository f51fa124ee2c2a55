//! Go's regular expressions, which Kubernetes uses, rewritten for the `regex` crate.
//!
//! The two mostly agree. In Go, `\d`, `\w`, `\s` and `\b` know only ASCII, a brace that starts no count is itself, and a class
//! has no operators. What only the crate takes is passed on as it is.

use regex_syntax::escape;

pub(crate) fn translate(pattern: &str) -> String {
    // Go has no flag `x`, under which spaces and `#` mean something else.
    if has_flag(pattern, 'x') {
        return pattern.to_owned();
    }
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some(next) = take(&mut rest) {
        match next {
            '\\' if let Some(quoted) = rest.strip_prefix('Q') => {
                let literal;
                (literal, rest) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
                out.push_str(&escape(literal));
            }
            '\\' if rest.starts_with(['b', 'B']) => {
                out.extend(take(&mut rest).map(|letter| format!(r"(?-u:\{letter})")))
            }
            '\\' => out.push_str(&escaped(&mut rest).text()),
            '[' => class(&mut rest, &mut out),
            '{' if !starts_count(rest) => out.push_str(r"\{"),
            '(' if let Some(after) = rest.strip_prefix("?)") => {
                out.push_str("(?:)");
                rest = after;
            }
            // Nothing here reads a group by its name, and Go takes more names than the crate.
            '(' if let Some(after) = after_group_name(rest) => {
                out.push_str("(?:");
                rest = after;
            }
            other => out.push(other),
        }
    }
    out
}

/// Whether some group, such as `(?i)` or `(?im:`, names the flag.
pub(crate) fn has_flag(pattern: &str, flag: char) -> bool {
    let groups = pattern
        .match_indices("(?")
        .filter(|(at, _)| pattern[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0);
    groups.flat_map(|(at, _)| pattern[at + 2..].chars().take_while(|c| "imsRUux-".contains(*c))).any(|own| own == flag)
}

fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let next = chars.next();
    *rest = chars.as_str();
    next
}

fn after_group_name(text: &str) -> Option<&str> {
    let named = text.strip_prefix("?P<").or(text.strip_prefix("?<"))?;
    let after = named.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    after.strip_prefix('>').filter(|_| after.len() < named.len())
}

/// Whether the text goes on as `n}`, `n,}` or `n,m}`.
fn starts_count(text: &str) -> bool {
    let (count, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(text.len()));
    let (least, most) = count.split_once(',').unwrap_or((count, ""));
    let is_plain = |number: &str| !number.contains(',') && (number.len() == 1 || !number.starts_with('0'));
    after.starts_with('}') && !least.is_empty() && is_plain(least) && is_plain(most)
}

/// One element of a class, or one escape.
enum Atom {
    /// A single character, as the crate writes it. It may be an end of a range.
    Character(String),
    Class(String),
}

impl Atom {
    fn literal(character: char) -> Self {
        Self::Character(format!(r"\x{{{:x}}}", u32::from(character)))
    }

    fn text(self) -> String {
        let (Self::Character(text) | Self::Class(text)) = self;
        text
    }
}

/// What follows a backslash.
fn escaped(rest: &mut &str) -> Atom {
    let digits = rest.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
    if (digits > 1 || rest.starts_with('0'))
        && let Some(character) = u32::from_str_radix(&rest[..digits], 8).ok().and_then(char::from_u32)
    {
        *rest = &rest[digits..];
        return Atom::literal(character);
    }
    let Some(letter) = take(rest) else { return Atom::Class(r"\".to_owned()) };
    let not = if letter.is_ascii_uppercase() { "^" } else { "" };
    match letter {
        'd' | 'D' => Atom::Class(format!("[{not}0-9]")),
        'w' | 'W' => Atom::Class(format!("[{not}0-9A-Za-z_]")),
        's' | 'S' => Atom::Class(format!(r"[{not}\t\n\f\r\x20]")),
        'p' | 'P' => match argument(rest, 1) {
            name if name.starts_with("{^") => Atom::Class(format!(r"[^\{letter}{{{}]", &name[2..])),
            name => Atom::Class(format!(r"\{letter}{name}")),
        },
        'x' => Atom::Character(format!(r"\x{}", argument(rest, 2))),
        'u' => Atom::Character(format!(r"\u{}", argument(rest, 4))),
        'U' => Atom::Character(format!(r"\U{}", argument(rest, 8))),
        _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Atom::literal(letter),
        _ => Atom::Character(format!(r"\{letter}")),
    }
}

/// All that is in braces, or else this many bytes.
fn argument<'p>(rest: &mut &'p str, length: usize) -> &'p str {
    let end = if rest.starts_with('{') { rest.find('}').map_or(rest.len(), |end| end + 1) } else { length };
    let taken;
    (taken, *rest) = rest.split_at(rest.ceil_char_boundary(end));
    taken
}

/// The text of `[:alpha:]` or the like, after its first bracket.
fn posix_name(text: &str) -> Option<&str> {
    let after = text.strip_prefix(':')?.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '^');
    after.strip_prefix(":]").map(|after| &text[..text.len() - after.len()])
}

fn class_atom(rest: &mut &str) -> Option<Atom> {
    Some(match take(rest)? {
        '\\' => escaped(rest),
        '[' if let Some(name) = posix_name(rest) => {
            *rest = &rest[name.len()..];
            Atom::Class(format!("[{name}"))
        }
        other => Atom::literal(other),
    })
}

/// What follows a `[`. A class that never ends stays so, for the crate to refuse.
fn class(rest: &mut &str, out: &mut String) {
    out.push('[');
    if let Some(after) = rest.strip_prefix('^') {
        out.push('^');
        *rest = after;
    }
    // The first may be a `]`.
    while let Some(atom) = class_atom(rest) {
        let starts_range = matches!(atom, Atom::Character(_)) && rest.starts_with('-') && !rest.starts_with("-]");
        out.push_str(&atom.text());
        if starts_range {
            out.extend(take(rest));
            out.extend(class_atom(rest).map(Atom::text));
        }
        if rest.starts_with(']') {
            return out.extend(take(rest));
        }
    }
}
