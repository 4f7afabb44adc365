//! Guesses which keys and calls of an aggregate its results come from, by their names and order.

use super::syntax::is_word_char;

/// A key or call of an aggregate, by its position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Key(usize),
    Call(usize),
}

/// The slots behind each of `names`, which are in the order of the select list.
///
/// Each key comes with whether it is free: one that is used under its own id is unlikely to have an alias too.
pub(super) fn assign(names: &[&str], keys: &[(&str, bool)], calls: &[&str]) -> Vec<Vec<Slot>> {
    let mut assigned: Vec<Option<Vec<Slot>>> = names.iter().map(|name| spelled_out(name, keys, calls)).collect();
    let is_taken = |assigned: &[Option<Vec<Slot>>], slot| assigned.iter().flatten().any(|slots| slots.contains(&slot));
    let mut free_keys: Vec<usize> =
        (0..keys.len()).filter(|&key| keys[key].1 && !is_taken(&assigned, Slot::Key(key))).collect();
    let mut free_calls: Vec<usize> = (0..calls.len()).filter(|&call| !is_taken(&assigned, Slot::Call(call))).collect();
    let mut open: Vec<usize> = (0..names.len()).filter(|&name| assigned[name].is_none()).collect();

    // Keys first, the most alike first, as long as enough names are left for the calls.
    let mut pairs = Vec::new();
    for &name in open.iter().take(MAX_SEARCHED) {
        pairs.extend(free_keys.iter().take(MAX_SEARCHED).map(|&key| (likeness(names[name], keys[key].0), name, key)));
    }
    pairs.sort_by_key(|&(score, ..)| std::cmp::Reverse(score));
    for (score, name, key) in pairs {
        if !open.contains(&name) || !free_keys.contains(&key) {
            continue;
        }
        let fits_a_call = || free_calls.iter().any(|&call| likeness(names[name], calls[call]) >= score);
        if open.len() <= free_calls.len() && (score < SURE || open.len() == 1 || fits_a_call()) {
            break;
        }
        assigned[name] = Some(vec![Slot::Key(key)]);
        open.retain(|&other| other != name);
        free_keys.retain(|&other| other != key);
    }
    if free_calls.is_empty() {
        // What is left repeats a call, as a window's argument does, or is a literal.
        free_calls = (0..calls.len()).filter(|_| open.iter().all(|&name| names[name].starts_with("_w"))).collect();
    }
    for (name, run) in
        open.iter().zip(deal(&open.iter().map(|&name| names[name]).collect::<Vec<_>>(), &free_calls, calls))
    {
        assigned[*name] = Some(run.into_iter().map(Slot::Call).collect());
    }
    assigned.into_iter().map(Option::unwrap_or_default).collect()
}

/// The most names, keys or calls that are compared with each other. More would cost more than a guess is worth.
const MAX_SEARCHED: usize = 40;
/// The likeness at which a name is taken for a key's alias although a call then goes without one.
const SURE: usize = 50;

/// The slots of a name that is a key's, or is the text of an expression such as `sum(total)`.
fn spelled_out(name: &str, keys: &[(&str, bool)], calls: &[&str]) -> Option<Vec<Slot>> {
    if let Some(key) = keys.iter().position(|(key, _)| key.eq_ignore_ascii_case(name)) {
        return Some(vec![Slot::Key(key)]);
    }
    if !name.contains('(') {
        return None;
    }
    let own: Vec<&str> = words(name).collect();
    let has = |word: &str| own.iter().any(|own| own.eq_ignore_ascii_case(word));
    let is_spelled = |call: &str| words(call).next().is_some_and(has) && columns(call).all(has);
    let spelled: Vec<usize> = (0..calls.len()).filter(|&call| is_spelled(calls[call])).collect();
    // `count(1)` has no columns, and `sum(a)` is spelled within `sum(a * b)`: the fuller call is the one meant.
    let is_within = |inner: usize, outer: usize| {
        words(calls[inner]).next() == words(calls[outer]).next()
            && columns(calls[inner]).count() < columns(calls[outer]).count()
            && columns(calls[inner]).all(|column| columns(calls[outer]).any(|own| own == column))
    };
    let fullest = spelled.iter().filter(|&&call| !spelled.iter().any(|&other| is_within(call, other)));
    let mut slots: Vec<Slot> = fullest.map(|&call| Slot::Call(call)).collect();
    if slots.is_empty() && !name.starts_with("grouping") {
        slots.extend((0..keys.len()).filter(|&key| has(keys[key].0)).map(Slot::Key));
        return Some(slots).filter(|slots| !slots.is_empty());
    }
    Some(slots)
}

/// Deals `free` calls out to `names` in order, so that each gets a run of them and the names fit best.
fn deal(names: &[&str], free: &[usize], calls: &[&str]) -> Vec<Vec<usize>> {
    if names.len() == free.len() || names.len().max(free.len()) > MAX_SEARCHED {
        return (0..names.len()).map(|name| free.get(name).copied().into_iter().collect()).collect();
    }
    // `best[n][c]` is the best score for the first `n` names and `c` calls, and where the last name's run starts.
    let mut best = vec![vec![None; free.len() + 1]; names.len() + 1];
    best[0][0] = Some((0, 0));
    let usual = free.len() as isize * 10 / names.len().max(1) as isize;
    for name in 1..=names.len() {
        let fits: Vec<usize> = free.iter().map(|&call| likeness(names[name - 1], calls[call])).collect();
        for end in 0..=free.len() {
            let scored = (0..=end).filter_map(|start| {
                let fit = fits[start..end].iter().copied().max().unwrap_or(0);
                let odd_length = ((end - start) as isize * 10 - usual).pow(2) / 4;
                // Literals tend to come first in a select list, and formulas last.
                let lateness = (name * (end - start)) as isize;
                Some((best[name - 1][start]?.0 + fit as isize - odd_length + lateness, start))
            });
            best[name][end] = scored.max();
        }
    }
    let mut runs = vec![Vec::new(); names.len()];
    let mut end = free.len();
    for name in (1..=names.len()).rev() {
        let start = best[name][end].map_or(end, |(_, start)| start);
        runs[name - 1] = free[start..end].to_vec();
        end = start;
    }
    runs
}

/// How much of `name`, from 0 to 100, is in `text`, part by part.
fn likeness(name: &str, text: &str) -> usize {
    let parts = |text| words(text).flat_map(|word| word.split('_')).filter(|part: &&str| part.len() > 1);
    let starts =
        |long: &str, short: &str| long.get(..short.len()).is_some_and(|start| start.eq_ignore_ascii_case(short));
    let alike = |one: &str, other: &str| {
        let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
        short.eq_ignore_ascii_case(long) || (short.len() > 2 && (starts(long, short) || long.ends_with(short)))
    };
    let shared = parts(name).filter(|part| parts(text).any(|other| alike(part, other))).count();
    let unshared = parts(text).count().saturating_sub(shared).min(9);
    (100 * shared).checked_div(parts(name).count()).map_or(0, |share| share.saturating_sub(unshared))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty() && !word.starts_with(|c: char| c.is_ascii_digit()))
}

/// The names that stand before an id in `call`.
fn columns(call: &str) -> impl Iterator<Item = &str> {
    let pieces = call.rsplit_once('#').map(|(before, _)| before.split('#')).into_iter().flatten();
    pieces.filter_map(|piece| piece.rsplit(|c| !is_word_char(c)).next()).filter(|name| !name.is_empty())
}
