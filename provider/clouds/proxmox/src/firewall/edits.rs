//! The writes that turn one list of rules into another.
//!
//! Proxmox enforces the list as it stands after each write, and the first rule that matches a
//! packet decides. So the order matters: here every packet gets, at every moment, either the
//! verdict of the old list or that of the new one.
//!
//! 1. A new rule always lands on top, so it is added disabled, and then moved down.
//! 2. From the first rule to the last, each is moved above those that follow it, and enabled.
//! 3. What is left over is deleted from the bottom, so that no rule outlives one that shields from it.

use super::rule::Rule;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// Puts a wanted rule on top.
    Add {
        wanted: usize,
        enabled: bool,
    },
    /// Puts the rule at `from` in front of the one that is now at `before`, or else last.
    Move {
        from: usize,
        before: usize,
    },
    /// Gives the rule at `at` the [`Rule::details`] of a wanted one.
    Amend {
        at: usize,
        wanted: usize,
    },
    Delete {
        at: usize,
    },
}

/// A rule in the list as the edits so far leave it.
#[derive(Clone, Copy)]
struct Slot {
    wanted: Option<usize>,
    enabled: bool,
    is_as_wanted: bool,
}

pub fn edits(held: &[Rule], wanted: &[Rule]) -> Vec<Edit> {
    let (mut list, mut edits) = (pair(held, wanted), Vec::new());
    let position = |list: &[Slot], rule| list.iter().position(|slot| slot.wanted == Some(rule));

    let missing = Vec::from_iter((0..wanted.len()).filter(|&rule| position(&list, rule).is_none()));
    // New rules at the very top need no such care while they all give one verdict.
    let is_safe = |&(nth, &rule): &(usize, &usize)| {
        let (this, first) = (&wanted[rule], &wanted[0]);
        nth == rule && (rule == 0 || (this.action == first.action && !first.action.is_empty()))
    };
    let safe = missing.iter().enumerate().take_while(is_safe).count();
    for &rule in missing.iter().rev() {
        let enabled = wanted[rule].enabled && rule < safe;
        let is_as_wanted = enabled == wanted[rule].enabled;
        list.insert(0, Slot { wanted: Some(rule), enabled, is_as_wanted });
        edits.push(Edit::Add { wanted: rule, enabled });
    }

    for from in (0..list.len()).rev() {
        let Slot { wanted: Some(rule), enabled: false, .. } = list[from] else { continue };
        let last_ahead = list.iter().rposition(|slot| slot.wanted.is_some_and(|it| it < rule));
        if let Some(last) = last_ahead.filter(|&last| last > from) {
            list[from..=last].rotate_left(1);
            edits.push(Edit::Move { from, before: last + 1 });
        }
    }

    for rule in 0..wanted.len() {
        let from = position(&list, rule).expect("each wanted rule is held or was added");
        let at = list.iter().position(|slot| slot.wanted >= Some(rule)).unwrap_or(from);
        if at < from {
            list[at..=from].rotate_right(1);
            edits.push(Edit::Move { from, before: at });
        }
        if !list[at].is_as_wanted {
            edits.push(Edit::Amend { at, wanted: rule });
        }
    }

    let unwanted = (0..list.len()).rev().filter(|&at| list[at].wanted.is_none());
    edits.extend(unwanted.map(|at| Edit::Delete { at }));
    edits
}

/// A wanted rule is at worst added, moved twice and enabled.
pub fn most_edits(held: &[Rule], wanted: &[Rule]) -> usize {
    4 * wanted.len() + held.len()
}

/// Finds the held rule that each wanted one can be made from.
fn pair(held: &[Rule], wanted: &[Rule]) -> Vec<Slot> {
    let free = |rule: &Rule| Slot { wanted: None, enabled: rule.enabled, is_as_wanted: false };
    let mut list = Vec::from_iter(held.iter().map(free));
    let mut unpaired = Vec::from_iter(0..wanted.len());
    for is_as_wanted in [true, false] {
        unpaired.retain(|&rule| {
            let want = &wanted[rule];
            // To disable a rule is to delete it, which must wait until the end.
            let serves = |have: &Rule| match is_as_wanted {
                true => have.has_details_of(want),
                false => want.enabled || !have.enabled,
            };
            let mut candidates = list.iter_mut().zip(held);
            let found = candidates
                .find(|(slot, have)| slot.wanted.is_none() && have.acts_like(want) && serves(have));
            found
                .map(|(slot, _)| *slot = Slot { wanted: Some(rule), is_as_wanted, ..*slot })
                .is_none()
        });
    }
    // To swap two equal rules would change nothing, and so be planned again and again.
    for (upper, lower) in (0..held.len()).flat_map(|at| (at..held.len()).map(move |it| (at, it))) {
        let is_crossed = list[lower].wanted.is_some() && list[upper].wanted > list[lower].wanted;
        let (one, other) = (&held[upper], &held[lower]);
        if is_crossed && one.acts_like(other) && one.has_details_of(other) {
            list.swap(upper, lower);
        }
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    const PORTS: [&str; 3] = ["22", "80", "443"];

    fn rule(action: &str, dport: &str, enabled: bool) -> Rule {
        Rule { action: action.into(), dport: dport.into(), enabled, ..Rule::default() }
    }

    fn verdict<'a>(list: &'a [Rule], port: &str) -> Option<&'a str> {
        let matches = |rule: &&Rule| rule.enabled && ["", port].contains(&rule.dport.as_str());
        list.iter().find(matches).map(|rule| rule.action.as_str())
    }

    fn apply(list: &mut Vec<Rule>, edit: Edit, all: &[Rule]) {
        match edit {
            Edit::Add { wanted, enabled } => {
                list.insert(0, Rule { enabled, ..all[wanted].clone() })
            }
            Edit::Move { from, before } => {
                let moved = list.remove(from);
                list.insert(before - usize::from(from < before), moved);
            }
            Edit::Amend { at, wanted } => list[at] = all[wanted].clone(),
            Edit::Delete { at } => drop(list.remove(at)),
        }
    }

    /// Every pair of lists of up to three rules, planned anew after each write as the provider does.
    #[test]
    fn no_packet_ever_gets_a_third_verdict() {
        let kinds = [
            rule("ACCEPT", "22", true),
            rule("ACCEPT", "22", false),
            rule("DROP", "80", true),
            rule("DROP", "", true),
            rule("ACCEPT", "", true),
        ];
        let mut lists = vec![Vec::new()];
        for shorter in 0..1 + kinds.len() + kinds.len().pow(2) {
            let start = lists[shorter].clone();
            lists
                .extend(kinds.iter().map(|last| [&start[..], std::slice::from_ref(last)].concat()));
        }
        for (old, new) in lists.iter().flat_map(|old| lists.iter().map(move |new| (old, new))) {
            let (mut list, mut writes) = (old.clone(), 0);
            while let Some(&edit) = edits(&list, new).first() {
                apply(&mut list, edit, new);
                for port in PORTS {
                    assert!(
                        [verdict(old, port), verdict(new, port)].contains(&verdict(&list, port))
                    );
                }
                writes += 1;
                assert!(writes <= most_edits(old, new));
            }
            assert_eq!(list.len(), new.len());
            assert!(list.iter().zip(new).all(|(a, b)| a.acts_like(b) && a.has_details_of(b)));
        }
    }

    #[test]
    fn a_small_change_to_a_long_list_takes_few_writes() {
        let long = Vec::from_iter((1..=50).map(|port| rule("ACCEPT", &port.to_string(), true)));
        assert_eq!(edits(&[], &long).len(), 50);
        assert_eq!(edits(&long, &long[1..]), [Edit::Delete { at: 0 }]);
        assert_eq!(edits(&long[..49], &long).len(), 3);
    }
}
