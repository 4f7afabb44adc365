//! Puts the nodes of a JSON plan in an order in which they can be lowered.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Error;

/// The nodes, each after its `inputs`, and otherwise by `rank` and then as listed.
pub(super) fn inputs_first(inputs: &[Vec<usize>], rank: impl Fn(usize) -> u32) -> Result<Vec<usize>, Error> {
    let mut readers = vec![Vec::new(); inputs.len()];
    for (node, inputs) in inputs.iter().enumerate() {
        inputs.iter().for_each(|&input| readers[input].push(node));
    }
    let mut awaited: Vec<usize> = inputs.iter().map(Vec::len).collect();
    let entry = |node| Reverse((rank(node), node));
    let mut ready: BinaryHeap<_> = (0..inputs.len()).filter(|&node| awaited[node] == 0).map(entry).collect();
    let mut order = Vec::with_capacity(inputs.len());
    while let Some(Reverse((_, node))) = ready.pop() {
        order.push(node);
        for &reader in &readers[node] {
            awaited[reader] -= 1;
            ready.extend((awaited[reader] == 0).then(|| entry(reader)));
        }
    }
    if order.len() < inputs.len() { Err(Error::new("the plan's nodes feed each other in a circle")) } else { Ok(order) }
}
