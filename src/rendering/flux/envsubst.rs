//! The language of `postBuild`: Bash's `${...}`, as Flux's `envsubst` has it.

use crate::rendering::glob::Glob;

const DEEPEST: usize = 50;
const LARGEST_RESULT: usize = 16 << 20;
/// Trimming tries each prefix of a value.
const LONGEST_TRIMMED: usize = 4096;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum SubstitutionError {
    #[error(
        "it has a `${{` that Flux cannot read; write `$${{` for that text, or annotate it with kustomize.toolkit.fluxcd.io/substitute: disabled"
    )]
    Syntax,
    #[error("its variables nest too deep or grow too large; shrink them")]
    TooLarge,
}

/// What is known of a variable.
pub(super) enum Lookup<'v> {
    Value(&'v str),
    Unset,
    /// Only the cluster knows.
    Open,
}

/// A text after substitution, and what happened on the way.
#[derive(Default)]
pub(super) struct Substituted {
    pub(super) text: String,
    /// Each outermost expression that took a variable's value: the name, and what it gave.
    pub(super) used: Vec<(String, String)>,
    /// The variables whose expressions are left as they are written.
    pub(super) open: Vec<String>,
    /// Those that are not set and have no default, and so became empty.
    pub(super) unset: Vec<String>,
}

/// The result of an expression. `None` depends on an open variable.
type Expanded = Result<Option<String>, SubstitutionError>;

struct Reader<'t, 'v> {
    rest: &'t str,
    lookup: &'t dyn Fn(&str) -> Lookup<'v>,
    result: Substituted,
    depth: usize,
}

pub(super) fn substitute<'v>(
    text: &str,
    lookup: &dyn Fn(&str) -> Lookup<'v>,
) -> Result<Substituted, SubstitutionError> {
    let mut reader = Reader { rest: text, lookup, result: Substituted::default(), depth: 0 };
    while let Some(dollar) = reader.rest.find('$') {
        reader.result.text.push_str(&reader.rest[..dollar]);
        reader.rest = &reader.rest[dollar..];
        let start = reader.rest;
        if reader.take("${") {
            let expanded = reader.expression()?;
            reader.result.text.push_str(expanded.as_deref().unwrap_or(&start[..start.len() - reader.rest.len()]));
        } else {
            reader.take_any(&["$$", "$"]);
            reader.result.text.push('$');
        }
        if reader.result.text.len() > LARGEST_RESULT.max(text.len()) {
            return Err(SubstitutionError::TooLarge);
        }
    }
    reader.result.text.push_str(reader.rest);
    Ok(reader.result)
}

impl Reader<'_, '_> {
    fn take(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take_any(&mut self, starts: &[&'static str]) -> Option<&'static str> {
        starts.iter().copied().find(|start| self.take(start))
    }

    fn need(&mut self, start: &str) -> Result<(), SubstitutionError> {
        if self.take(start) { Ok(()) } else { Err(SubstitutionError::Syntax) }
    }

    /// What follows a `${`, with its `}`.
    fn expression(&mut self) -> Expanded {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(SubstitutionError::TooLarge);
        }
        let is_length = self.take("#");
        let (name, rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len()));
        if name.is_empty() {
            return Err(SubstitutionError::Syntax);
        }
        self.rest = rest;
        let operators = [
            ":=", ":-", ":?", ":+", "=", ":", ",,", ",^", "^,", "^^", ",", "^", "//", "/#", "/%", "/", "##", "#", "%%",
            "%",
        ];
        let operator = if is_length { "length" } else { self.take_any(&operators).unwrap_or_default() };
        let arguments = self.arguments(operator)?;
        self.need("}")?;
        self.depth -= 1;

        let is_default = matches!(operator, ":=" | ":-" | ":?" | ":+" | "=");
        let value = match (self.lookup)(name) {
            Lookup::Value(value) => value,
            Lookup::Unset => {
                self.result.unset.extend((!is_default).then(|| name.to_owned()));
                ""
            }
            Lookup::Open => {
                self.result.open.push(name.to_owned());
                return Ok(None);
            }
        };
        let arguments =
            if is_default && !value.is_empty() { Some(Vec::new()) } else { arguments.into_iter().collect() };
        let Some(arguments) = arguments else { return Ok(None) };
        let expanded =
            if is_default && value.is_empty() { arguments.concat() } else { apply(operator, value, &arguments)? };
        if self.depth == 0 && !value.is_empty() {
            self.result.used.push((name.to_owned(), expanded.clone()));
        }
        Ok(Some(expanded))
    }

    fn arguments(&mut self, operator: &str) -> Result<Vec<Option<String>>, SubstitutionError> {
        let mut arguments = Vec::new();
        match operator {
            ":=" | ":-" | ":?" | ":+" | "=" => {
                while !self.rest.starts_with('}') {
                    arguments.push(self.argument(&['}'], false)?);
                }
            }
            ":" => {
                arguments.push(self.argument(&[':', '}'], false)?);
                if self.take_run(':') {
                    arguments.push(self.argument(&['}'], false)?);
                }
            }
            "#" | "##" | "%" | "%%" => arguments.push(self.argument(&['}'], false)?),
            "/" | "//" | "/#" | "/%" => {
                arguments.push(self.argument(&['/'], true)?);
                if !self.take_run('/') {
                    return Err(SubstitutionError::Syntax);
                }
                if !self.rest.starts_with('}') {
                    arguments.push(self.argument(&['}'], true)?);
                }
            }
            _ => {}
        }
        Ok(arguments)
    }

    /// Flux takes several separators in a row for one.
    fn take_run(&mut self, separator: char) -> bool {
        let before = self.rest.len();
        self.rest = self.rest.trim_start_matches(separator);
        self.rest.len() < before
    }

    /// One expression, or text up to the next one or to one of `ends`.
    fn argument(&mut self, ends: &[char], has_escapes: bool) -> Expanded {
        if self.take("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(next) =
            self.rest.chars().next().filter(|next| !ends.contains(next) && !self.rest.starts_with("${"))
        {
            match has_escapes.then(|| self.take_any(&["$$", "\\/", "\\\\"])).flatten() {
                Some(escape) => text.push_str(&escape[1..]),
                None => {
                    text.push(next);
                    self.rest = &self.rest[next.len_utf8()..];
                }
            }
        }
        if text.is_empty() { Err(SubstitutionError::Syntax) } else { Ok(Some(text)) }
    }
}

fn apply(operator: &str, value: &str, arguments: &[String]) -> Result<String, SubstitutionError> {
    let [first, second] = [0, 1].map(|place| arguments.get(place).map_or("", String::as_str));
    let (initial, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let reversed = |text: &str| String::from_iter(text.chars().rev());
    let is_trim = operator.starts_with(['#', '%']);
    if (is_trim && value.len() > LONGEST_TRIMMED) || value.len().saturating_mul(second.len()) > LARGEST_RESULT {
        return Err(SubstitutionError::TooLarge);
    }
    Ok(match operator {
        "length" => value.len().to_string(),
        "," => initial.to_lowercase() + others,
        ",," => value.to_lowercase(),
        "^" => initial.to_uppercase() + others,
        "^^" => value.to_uppercase(),
        ":" => substring(value, arguments).unwrap_or_else(|| value.to_owned()),
        "/" => value.replacen(first, second, 1),
        "//" => value.replace(first, second),
        "/#" if arguments.len() == 2 => {
            value.strip_prefix(first).map_or_else(|| value.to_owned(), |rest| format!("{second}{rest}"))
        }
        "/%" if arguments.len() == 2 => {
            value.strip_suffix(first).map_or_else(|| value.to_owned(), |rest| format!("{rest}{second}"))
        }
        "#" | "##" => trim_start(value, first, operator == "##").to_owned(),
        "%" | "%%" => reversed(trim_start(&reversed(value), &reversed(first), operator == "%%")),
        _ => value.to_owned(),
    })
}

/// The offset and the length count bytes. A negative offset starts at the end.
fn substring(value: &str, arguments: &[String]) -> Option<String> {
    let offset: isize = arguments.first()?.parse().ok()?;
    let start = usize::try_from(offset).unwrap_or_else(|_| value.len().saturating_add_signed(offset)).min(value.len());
    let length = arguments.get(1).map_or(Ok(value.len()), |length| length.parse()).ok()?;
    Some(
        String::from_utf8_lossy(value.as_bytes().get(start..start.saturating_add(length).min(value.len()))?)
            .into_owned(),
    )
}

fn trim_start<'v>(value: &'v str, pattern: &str, is_longest: bool) -> &'v str {
    let glob = Glob::pathspec(pattern);
    let mut ends = (1..=value.len()).filter(|end| value.get(..*end).is_some_and(|start| glob.matches(start)));
    &value[if is_longest { ends.next_back() } else { ends.next() }.unwrap_or(0)..]
}

#[cfg(test)]
mod tests {
    use std::io::{Seek, Write};

    use super::*;
    use crate::rendering::comparison::tool;

    fn run(text: &str) -> Result<Substituted, SubstitutionError> {
        substitute(text, &|name| match name {
            "zone" => Lookup::Value("shop.example.com"),
            "secret" => Lookup::Open,
            _ => Lookup::Unset,
        })
    }

    #[test]
    fn an_expression_that_needs_an_open_variable_stays_as_it_is_written() {
        let result = run("${secret:=a} ${none:=${secret}} ${zone:=${secret}} ${none}!").unwrap();
        assert_eq!(result.text, "${secret:=a} ${none:=${secret}} shop.example.com !");
        assert_eq!(result.unset, ["none"]);
    }

    /// What `flux envsubst` makes of a text, or nothing if it refuses it.
    fn by_flux(text: &str) -> Option<String> {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(text.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let output = tool("flux").arg("envsubst").env("zone", "shop.example.com").stdin(input).output();
        let output = output.expect("flux is missing: `make tools` installs it");
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    #[test]
    fn every_form_agrees_with_flux() {
        let endings = [
            "",
            ":=a",
            "=a",
            ":-a",
            ":+a",
            ":?a",
            ":=",
            ":=a$$b",
            ":=a.${zone}.b",
            ":=${none:=c}",
            ",",
            ",,",
            "^",
            "^^",
            ",^",
            ":2",
            ":2:3",
            ":2::3",
            ": -3",
            ":99",
            ":2:99",
            ":x",
            ":1:x",
            "#*.",
            "##*.",
            "%.*",
            "%%.*",
            "#shop",
            "%com",
            "#s?o",
            "#[a-s]h",
            "#${zone}",
            "#x",
            "/./-",
            "//./-",
            "/./",
            "//./",
            "/#shop/pay",
            "/%com/org",
            "/#shop/",
            "/./\\/",
            "/./a/b",
            "/.//a",
            "/./$$",
            "/./${zone}",
            "/./\\\\",
        ];
        let forms =
            ["zone", "none"].into_iter().flat_map(|name| endings.map(|ending| format!("a ${{{name}{ending}}} b\n")));
        let text =
            String::from_iter(forms) + "${#zone} $zone $$ $${zone} $$${zone} $ {zone} $(zone) \\${zone} é${zone}$\n";
        let theirs = by_flux(&text).unwrap();
        assert_eq!(theirs.lines().count(), text.lines().count());
        for (form, theirs) in text.lines().zip(theirs.lines()) {
            assert_eq!(run(form).unwrap().text, theirs, "{form}");
        }
        for form in [
            "${}",
            "${a.b}",
            "${zone",
            "${zone-a}",
            "${zone:}",
            "${zone#}",
            "${zone/a}",
            "${#}",
            "${zone:=a",
            "${ a }",
            "${zone^^a}",
        ] {
            assert_eq!((run(form).err(), by_flux(form)), (Some(SubstitutionError::Syntax), None), "{form}");
        }
    }

    #[test]
    fn nesting_and_growth_are_limited() {
        assert_eq!(run(&"${a:=".repeat(10_000)).err(), Some(SubstitutionError::TooLarge));
        let growing = format!("{}${{zone}}{}", "${zone//./".repeat(40), "}".repeat(40));
        assert_eq!(run(&growing).err(), Some(SubstitutionError::TooLarge));
    }
}
