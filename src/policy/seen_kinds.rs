//! Which kinds a rule sees, and which it passes over.

use super::rule::ReadBlock;
use super::{Rule, Selector};
use crate::checks::{Check, Write, covers};
use crate::kinds::{KINDS, Kind, KnownKind, View};
use crate::settings::Field;
use crate::values::text::listing;
use crate::views::Families;

/// The kinds that a rule sees in a policy that covers these families, sorted.
pub(super) fn kinds(selector: &Selector, blocks: &[ReadBlock], covers: Families) -> Vec<Kind<'static>> {
    let mut kinds = selector.kinds.clone().unwrap_or_else(|| default_kinds(blocks, covers));
    kinds.retain(|kind| selector.can_match(kind, covers));
    kinds.sort();
    kinds.dedup();
    kinds
}

/// The kinds that the blocks are about, or the primary ones if the blocks judge any kind.
fn default_kinds(blocks: &[ReadBlock], covers: Families) -> Vec<Kind<'static>> {
    let views: Vec<_> = blocks.iter().filter_map(|(block, _)| block.view).collect();
    if views.is_empty() {
        return Kind::primary().collect();
    }
    // A Service needs no `covers` for its own block.
    let has_own_block =
        |known: &KnownKind, view: &View| known.views.contains(view) && (known.is_primary || *view == View::Service);
    let is_judged = |known: &&KnownKind| {
        views.iter().any(|view| has_own_block(known, view))
            || (known.is_in(covers) && judges_when_covered(blocks, known))
    };
    KINDS.iter().filter(is_judged).map(KnownKind::kind).collect()
}

/// The views through which some check of these blocks has an effect.
fn views_needed(blocks: &[ReadBlock]) -> impl Iterator<Item = View> {
    let checks = blocks.iter().flat_map(|(block, checks)| checks.iter().map(move |check| (block, check)));
    checks.flat_map(|(block, check)| {
        let stated = check.effective_in();
        stated.into_iter().flatten().copied().chain(check.view().or(block.view).filter(|_| stated.is_none()))
    })
}

fn judges_when_covered(blocks: &[ReadBlock], known: &KnownKind) -> bool {
    views_needed(blocks).any(|view| known.covered_views.contains(&view))
}

/// Whether the rule would judge more of the kind, if its family were covered.
pub(super) fn would_judge(rule: &Rule, known: &KnownKind) -> bool {
    let is_judged_already = |view: &View| rule.selector.kinds.is_some() && known.views.contains(view);
    rule.selector.can_match(&known.kind(), Families::all())
        && views_needed(&rule.blocks).any(|view| known.covered_views.contains(&view) && !is_judged_already(&view))
}

/// What to do about a kind that lacks a view, where `covers` would give it.
fn cover_advice(kind: &Kind, view: View) -> Option<String> {
    let family = kind.family().filter(|_| kind.offers_under(Families::all(), view))?;
    Some(format!("add {} to the policy's `covers`", family.name()))
}

/// Records a mistake for a block that judges none of the rule's kinds, and a notice for a named kind that it passes over.
pub(super) fn verify(rule: &Rule, entry: Field) {
    let covers = covers(entry.resolver);
    let offers = |kind: &Kind, view| kind.offers_under(covers, view);
    if rule.requires_isolation() && (rule.selector.names.is_some() || rule.selector.object_labels.is_some()) {
        entry.notice(
            format!("the rule {} requires isolation only of namespaces that themselves have its `names` and `objectSelector`", rule.name),
            "move `requireIsolation` to a rule that selects with `namespaces` or `namespaceSelector`",
        );
    }
    // Isolation is judged on namespaces, whichever kinds the rule sees.
    let is_of_isolation =
        |checks: &[Box<dyn Check>]| !checks.is_empty() && checks.iter().all(|check| check.binds(Write::Isolation));
    for read @ (block, checks) in rule.blocks.iter().filter(|(_, checks)| !is_of_isolation(checks)) {
        let field = entry.get(&block.setting).unwrap_or(entry);
        let own_view = checks.iter().find_map(|check| Some((check.id(), check.view()?)));
        let view = own_view.map(|(_, view)| view).or(block.view);
        if !rule.kinds.iter().any(|kind| view.is_none_or(|view| offers(kind, view))) {
            let help = match view {
                None => "a namespace condition never matches a cluster-scoped kind, nodeSelector only NodePools, and ingressClasses only kinds with a class"
                    .to_owned(),
                Some(view) => rule.kinds.iter().find_map(|kind| cover_advice(kind, view)).unwrap_or_else(|| {
                    format!("it judges {}; change `match`, or move the block to another rule", listing(view.kinds(covers)))
                }),
            };
            field.mistake(format!("`match` selects no kind that `{}` can judge", block.setting.key), help);
        }
        let Some(view) = view.filter(|_| rule.selector.kinds.is_some()) else { continue };
        // A primary kind that has a block of its own in the rule is plainly there for that one.
        let has_own_block =
            |kind: &Kind| rule.blocks.iter().any(|(other, _)| other.view.is_some_and(|view| kind.offers(view)));
        for kind in rule.kinds.iter().filter(|kind| !(offers(kind, view) || (kind.is_primary() && has_own_block(kind))))
        {
            let (part, view): (&str, _) = match own_view {
                Some((id, _)) if block.view.is_some_and(|view| offers(kind, view)) => (id, view),
                _ => (block.setting.key, block.view.unwrap_or(view)),
            };
            let own_rule = || {
                let judged = listing(view.kinds(covers));
                format!("it judges {judged}; give {kind} a rule of its own, where `expressions` can read any field")
            };
            field.notice(
                format!("the rule {} names {kind}, which `{part}` does not judge", rule.name),
                cover_advice(kind, view).unwrap_or_else(own_rule),
            );
        }
        let is_judged = |kind: &Kind| views_needed(std::slice::from_ref(read)).any(|view| offers(kind, view));
        for kind in rule.kinds.iter().filter(|kind| offers(kind, view) && !checks.is_empty() && !is_judged(kind)) {
            field.notice(
                format!("the rule {} names {kind}, which no setting of its `{}` judges", rule.name, block.setting.key),
                "a route is judged by its parents, in `allowedGateways`; docs/coverage.md has each kind's settings",
            );
        }
    }
}
