//! The tree of a document as it is written.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StructureStyle};

use super::SyntaxError;
use crate::document::{MAX_DEPTH, Span};

/// What aliases may add to a document, in values: this many for each one written, within these bounds.
const ALIAS_RATIO: usize = 100;
const ALIAS_FLOOR: usize = 10_000;
const ALIAS_CEILING: usize = 2_000_000;
/// The most keys and values in one document. Each takes about 150 bytes while it is read.
pub(super) const MAX_VALUES: usize = 4_000_000;

/// A value as it is written, with its place in the file.
#[derive(Debug)]
pub(crate) struct Syntax<'t> {
    pub(crate) kind: SyntaxKind<'t>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum SyntaxKind<'t> {
    /// With `is_typed`, the text may stand for a number, a boolean, null or a merge.
    Scalar {
        text: Cow<'t, str>,
        style: Style,
        is_typed: bool,
    },
    List {
        items: Vec<Syntax<'t>>,
        is_flow: bool,
    },
    Map {
        entries: Vec<(Syntax<'t>, Syntax<'t>)>,
        is_flow: bool,
    },
    Anchor(Rc<Syntax<'t>>),
    Alias(Rc<Syntax<'t>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

impl Syntax<'_> {
    /// The value behind an anchor or alias.
    pub(crate) fn target(&self) -> &Self {
        match &self.kind {
            SyntaxKind::Anchor(target) | SyntaxKind::Alias(target) => target,
            _ => self,
        }
    }
}

pub(super) fn too_deep(offset: usize) -> SyntaxError {
    SyntaxError::refused(offset, format!("the document nests more than {MAX_DEPTH} levels"), "flatten it")
}

pub(super) fn too_many_values(offset: usize) -> SyntaxError {
    let message = format!("the document has more than {MAX_VALUES} keys and values");
    SyntaxError::refused(offset, message, "split it into several documents")
}

pub(super) fn parse(text: &str, offset: usize) -> Result<Option<Syntax<'_>>, SyntaxError> {
    if !text.is_ascii()
        && let Some(at) = text.find(['\u{85}', '\u{2028}', '\u{2029}'])
    {
        let message = "kubectl reads this invisible character (U+0085, U+2028 or U+2029) as a line break";
        return Err(SyntaxError::refused(offset + at, message, "remove it"));
    }
    if memchr::memmem::find(text.as_bytes(), b"\r---").is_some() {
        return Err(super::split::lone_cr(offset));
    }
    read(text, offset).map_err(|mut error| {
        if text.contains('\u{a0}') {
            error.remedy = Some("the text holds a no-break space (U+00A0), which YAML does not take for a space");
        }
        error
    })
}

fn read(text: &str, offset: usize) -> Result<Option<Syntax<'_>>, SyntaxError> {
    let options = granit_parser::options! {
        emit_comments: false,
        bom_inside_document_as_content: true,

        block_scalar_indent_at_least_one: true,
    };
    let events = Parser::new_from_str_with_options(text, options);
    let mut builder = Builder {
        events,
        offset,
        text,
        last_end: offset,
        previous_end: offset,
        anchors: HashMap::new(),
        values: 0,
        written: 0,
        aliased: 0,
        deepest: 0,
    };
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(root),
            (Event::DocumentStart { .. }, span) if root.is_some() => {
                let message = "kubectl ignores everything from here on";
                return Err(SyntaxError::refused(span.start, message, "start each document with a `---` line"));
            }
            (Event::DocumentStart { .. }, _) => {
                let (event, span) = builder.next()?;
                root = Some(builder.value(event, span, 0)?);
            }
            _ => {}
        }
    }
}

struct Anchored<'t> {
    syntax: Rc<Syntax<'t>>,
    weight: usize,
    height: usize,
}

struct Builder<'t, I> {
    events: I,
    offset: usize,
    text: &'t str,
    /// Where the last event ends in the file, and where the one before it does.
    last_end: usize,
    previous_end: usize,
    anchors: HashMap<usize, Anchored<'t>>,
    values: usize,
    /// As `values`, but a long string counts as several.
    written: usize,
    aliased: usize,
    deepest: usize,
}

impl<'t, I: Iterator<Item = Result<(Event<'t>, granit_parser::Span), ScanError>>> Builder<'t, I> {
    fn next(&mut self) -> Result<(Event<'t>, Span), SyntaxError> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                let bytes = span.byte_range().unwrap_or_default();
                self.previous_end = std::mem::replace(&mut self.last_end, self.offset + bytes.end);
                Ok((event, Span { start: self.offset + bytes.start, end: self.offset + bytes.end }))
            }
            Some(Err(error)) => {
                let offset = self.offset + error.marker().byte_offset().unwrap_or_default();
                if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
                    return Err(too_deep(offset));
                }
                Err(SyntaxError::invalid(offset, format!("not valid YAML: {}", error.info())))
            }
            None => Err(SyntaxError::invalid(self.offset, "not valid YAML: the document ends early")),
        }
    }

    /// The values up to the end of a list or map, whose span grows to hold them.
    fn values(&mut self, depth: usize, whole: &mut Span) -> Result<Vec<Syntax<'t>>, SyntaxError> {
        let mut values = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, end) => {
                    whole.end = end.end;
                    return Ok(values);
                }
                (event, span) => values.push(self.value(event, span, depth + 1)?),
            }
        }
    }

    fn value(&mut self, event: Event<'t>, mut span: Span, depth: usize) -> Result<Syntax<'t>, SyntaxError> {
        if depth > MAX_DEPTH {
            return Err(too_deep(span.start));
        }
        let gap_start = self.previous_end;
        let weight_before = self.written + self.aliased;
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        self.written += 1;
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(too_many_values(self.offset));
        }
        let (kind, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.written += value.len() / 64;
                (scalar(value, style, tag.as_deref(), span)?, anchor_id)
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                let items = self.values(depth, &mut span)?;
                (SyntaxKind::List { items, is_flow: matches!(style, StructureStyle::Flow) }, anchor_id)
            }
            Event::MappingStart { style, anchor_id, .. } => {
                let mut values = self.values(depth, &mut span)?.into_iter();
                let entries = std::iter::from_fn(|| values.next().zip(values.next())).collect();
                (SyntaxKind::Map { entries, is_flow: matches!(style, StructureStyle::Flow) }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => (self.alias(anchor_id, depth, span)?, 0),
            _ => return Err(SyntaxError::invalid(span.start, "not valid YAML: a value is missing")),
        };
        let height = self.deepest - depth;
        self.deepest = self.deepest.max(deepest_before);
        if anchor == 0 {
            return Ok(Syntax { kind, span });
        }
        self.verify_anchor(gap_start..span.start)?;
        let syntax = Rc::new(Syntax { kind, span });
        let weight = self.written + self.aliased - weight_before;
        self.anchors.insert(anchor, Anchored { syntax: syntax.clone(), weight, height });
        Ok(Syntax { kind: SyntaxKind::Anchor(syntax), span })
    }

    /// The parser of kubectl ends an anchor's name at any other character than these, and fails or reads on from there.
    /// `gap` is the range of the file between an anchored value and the event before it.
    fn verify_anchor(&self, gap: Range<usize>) -> Result<(), SyntaxError> {
        let text = self.text.get(gap.start.saturating_sub(self.offset)..gap.end - self.offset).unwrap_or_default();
        let mut words = text.lines().flat_map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')));
        let name = words.find_map(|word| word.trim_start_matches([',', ':']).strip_prefix('&')).unwrap_or_default();
        if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            return Ok(());
        }
        let remedy = "use only letters, digits, `-` and `_` in it";
        Err(SyntaxError::refused(gap.end, "kubectl does not read the name of this value's anchor as written", remedy))
    }

    fn alias(&mut self, anchor: usize, depth: usize, span: Span) -> Result<SyntaxKind<'t>, SyntaxError> {
        let inside_itself =
            || SyntaxError::refused(span.start, "this alias is inside its own anchor", "write the value out");
        let anchored = self.anchors.get(&anchor).ok_or_else(inside_itself)?;
        self.aliased += anchored.weight;
        self.deepest = depth + anchored.height;
        if self.deepest > MAX_DEPTH {
            return Err(too_deep(span.start));
        }
        let limit = (self.written * ALIAS_RATIO).clamp(ALIAS_FLOOR, ALIAS_CEILING);
        if self.aliased > limit {
            let message = format!("aliases add more than {limit} values to this document");
            return Err(SyntaxError::refused(span.start, message, "write less through aliases"));
        }
        Ok(SyntaxKind::Alias(anchored.syntax.clone()))
    }
}

fn scalar<'t>(
    text: Cow<'t, str>,
    style: ScalarStyle,
    tag: Option<&granit_parser::Tag>,
    span: Span,
) -> Result<SyntaxKind<'t>, SyntaxError> {
    let style = match style {
        ScalarStyle::Plain { .. } => Style::Plain,
        ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
        _ => Style::Block,
    };
    let is_typed = match tag {
        None => style == Style::Plain,
        Some(tag) if tag.to_string().ends_with("binary") => {
            return Err(SyntaxError::refused(span.start, "a !!binary value is not read", "write it as a string"));
        }
        // kubectl merges under these two tags, even if the key is in quotes.
        Some(tag) if text == "<<" => {
            tag.core_suffix() == Some("merge")
                || matches!(&*tag.to_string(), "!" | "tag:yaml.org,2002:merge" | "!!merge")
        }
        Some(tag) => matches!(tag.core_suffix(), Some("bool" | "int" | "float" | "null")),
    };
    Ok(SyntaxKind::Scalar { text, style, is_typed })
}
