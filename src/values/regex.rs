//! A regular expression whose searches have a price that is known, and the same on every machine.
//!
//! A search usually takes a step for each byte. On text that is chosen for it, it can take one for each byte and each
//! place in the pattern. Short searches simply pay that worst price. Longer ones run on a lazy DFA of their own, which
//! starts empty and shows what it has built, and pay the worst price only if that fills up.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::{Input, meta};
use regex_syntax::hir::{Hir, HirKind};

use crate::budget;

/// Up to this total, a series of searches pays the worst price.
const SHORT_STEPS: usize = 20_000;
/// The memory for the states that a series of searches may build.
const STATE_BYTES: usize = 512 << 10;

#[derive(Debug)]
pub(crate) struct Regex {
    parsed: Hir,
    whole: meta::Regex,
    /// How many places of the pattern a search can be in at once.
    width: usize,
    /// It is built when a long search first needs it.
    lazy: OnceLock<Option<DFA>>,
}

/// What a series of searches with one regular expression has paid and built.
#[derive(Default)]
pub(crate) struct Searches {
    short_steps: usize,
    states: Option<Cache>,
    has_filled_up: bool,
}

fn width(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeated) => {
            width(&repeated.sub).saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize)
        }
        other => other.subs().iter().map(width).fold(0, usize::saturating_add).max(1),
    }
}

impl Regex {
    /// The size to which a policy's own pattern may compile.
    pub(crate) const MAX_BYTES: usize = 10 << 20;

    /// The error is a cause, which may take several lines.
    pub(crate) fn new(pattern: &str, max_bytes: usize) -> Result<Self, String> {
        let parsed = regex_syntax::parse(pattern).map_err(|error| error.to_string())?;
        let whole =
            meta::Builder::new().configure(meta::Config::new().nfa_size_limit(Some(max_bytes))).build_from_hir(&parsed);
        let whole = whole.map_err(|_| format!("it compiles to more than {max_bytes} bytes"))?;
        Ok(Self { width: width(&parsed), parsed, whole, lazy: OnceLock::new() })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.whole.memory_usage()
    }

    fn build_lazy(&self) -> Option<DFA> {
        let without_groups = thompson::Config::new().which_captures(WhichCaptures::None);
        let automaton = NFA::compiler().configure(without_groups).build_from_hir(&self.parsed).ok()?;
        let config = DFA::config().unicode_word_boundary(true).minimum_cache_clear_count(Some(0));
        let capacity = config.get_minimum_cache_capacity(&automaton).ok()? + STATE_BYTES;
        DFA::builder().configure(config.cache_capacity(capacity)).build_from_nfa(automaton).ok()
    }

    /// `pay` gets the steps of each part of the work, and ends the search with its error.
    pub(crate) fn is_match<E>(
        &self,
        text: &str,
        series: &mut Searches,
        pay: impl Fn(usize) -> Result<(), E>,
    ) -> Result<bool, E> {
        Ok(match self.pay_for_search(&Input::new(text).earliest(true), series, pay)? {
            Searched::Lazily(end) => end.is_some(),
            Searched::Not => self.whole.is_match(text),
        })
    }

    /// The first match that starts at or after a place. `pay` is as for `is_match`.
    pub(crate) fn find_from<E>(
        &self,
        text: &str,
        start: usize,
        series: &mut Searches,
        pay: impl Fn(usize) -> Result<(), E>,
    ) -> Result<Option<Range<usize>>, E> {
        let mut input = Input::new(text).range(start..);
        match self.pay_for_search(&input, series, &pay)? {
            Searched::Lazily(None) => return Ok(None),
            Searched::Lazily(Some(end)) => {
                input.set_end(end);
                pay(self.worst_price(&input))?;
            }
            Searched::Not => {}
        }
        Ok(self.whole.search(&input).map(|found| found.range()))
    }

    fn worst_price(&self, input: &Input) -> usize {
        input.get_span().len().saturating_mul(self.width).saturating_add(8)
    }

    /// Runs a long search on the lazy DFA. For any other, it pays the worst price.
    fn pay_for_search<E>(
        &self,
        input: &Input,
        series: &mut Searches,
        pay: impl Fn(usize) -> Result<(), E>,
    ) -> Result<Searched, E> {
        let worst = self.worst_price(input);
        series.short_steps = series.short_steps.saturating_add(worst);
        if series.short_steps > SHORT_STEPS && !series.has_filled_up {
            if self.lazy.get().is_none() {
                budget::require_allowance(budget::SET_UP_STEPS);
            }
            // One of many searches through a text reads only a part of it, and pays for that afterwards.
            let is_first = input.start() == 0;
            pay(8 + if is_first { input.end() / 3 } else { 0 })?;
            if let Some(lazy) = self.lazy.get_or_init(|| self.build_lazy()) {
                let before = series.states.as_ref().map_or(0, Cache::memory_usage);
                let states = series.states.get_or_insert_with(|| lazy.create_cache());
                let (empty, read_before) = (states.memory_usage(), states.search_total_len());
                let found = lazy.try_search_fwd(states, input);
                let read = if is_first { 0 } else { states.search_total_len().saturating_sub(read_before) };
                budget::hold(states.memory_usage().saturating_sub(before));
                pay(read / 3 + states.memory_usage().saturating_sub(empty) * (1 + self.width / 32))?;
                if let Ok(found) = found {
                    return Ok(Searched::Lazily(found.map(|found| found.offset())));
                }
            }
            series.has_filled_up = true;
        }
        pay(worst).map(|()| Searched::Not)
    }
}

enum Searched {
    /// With the end of the match, if there is one.
    Lazily(Option<usize>),
    Not,
}

#[test]
fn a_long_search_pays_the_worst_price_only_on_text_that_needs_it() {
    let regex = Regex::new("[A-Z].{0,200}=", Regex::MAX_BYTES).unwrap();
    let search = |text: &str| {
        let paid = std::cell::Cell::new(0);
        let pay = |steps| {
            paid.set(paid.get() + steps);
            Ok::<_, ()>(())
        };
        (regex.is_match(text, &mut Searches::default(), pay).unwrap(), paid.get() / text.len())
    };
    let plain = "a".repeat(100_000);
    assert_eq!([search(&plain), search(&format!("{plain}A="))], [(false, 0), (true, 0)]);
    let varied: String =
        (0..2000u32).map(|number| format!("{:b}", number * number).replace('0', "a").replace('1', "B")).collect();
    assert!(matches!(search(&varied), (false, 200..)));
}
