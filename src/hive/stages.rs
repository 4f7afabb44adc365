//! The stages of a plan, and which depends on which.
//!
//! ```text
//! Stage-7 depends on stages: Stage-1 , consists of Stage-8, Stage-2
//! Stage-8 has a backup stage: Stage-2
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::Entry;

pub(super) type StageId = usize;

#[derive(Debug)]
pub(super) struct Stage<'a> {
    pub name: &'a str,
    /// What it runs: the `Map Reduce`, `Tez` or `Move Operator` entry. None if the plan ends before it.
    pub work: Option<Entry<'a>>,
    /// In the order of printing. The alternatives of a conditional stage have it as their parent.
    pub parents: Vec<StageId>,
    pub children: Vec<StageId>,
    /// Whether a conditional stage decides at run time if it runs.
    pub is_alternative: bool,
    pub backup: Option<StageId>,
}

#[derive(Debug, Default)]
pub(super) struct Stages<'a> {
    pub all: Vec<Stage<'a>>,
    /// Whether the input has the list of dependencies. Users often paste only what follows it.
    pub has_dependencies: bool,
    by_name: FxHashMap<&'a str, StageId>,
}

impl<'a> Stage<'a> {
    /// Hive numbers stages as it creates them.
    pub fn number(&self) -> u32 {
        self.name.rsplit('-').next().and_then(|number| number.parse().ok()).unwrap_or_default()
    }

    pub fn runs(&self, work: &str) -> Option<Entry<'a>> {
        self.work.filter(|entry| entry.text() == work)
    }
}

impl<'a> Stages<'a> {
    pub fn read(root: Entry<'a>) -> Self {
        let mut stages = Self::default();
        for entry in root.entries("STAGE DEPENDENCIES") {
            stages.has_dependencies = true;
            stages.read_dependencies(entry);
        }
        for entry in root.entries("STAGE PLANS") {
            if let Some(name) = stage_names(entry.text()).next() {
                let id = stages.id(name);
                stages.all[id].work = entry.children().next();
            }
        }
        stages
    }

    fn id(&mut self, name: &'a str) -> StageId {
        *self.by_name.entry(name).or_insert_with(|| {
            let (parents, children) = (Vec::new(), Vec::new());
            self.all.push(Stage { name, work: None, parents, children, is_alternative: false, backup: None });
            self.all.len() - 1
        })
    }

    /// Text has one line for a stage. JSON has a member for each phrase.
    fn read_dependencies(&mut self, entry: Entry<'a>) {
        let (name, phrases) = entry.pair();
        if !name.starts_with("Stage-") {
            return;
        }
        let stage = self.id(name);
        let mut relation = "";
        let phrases = entry.children().map(Entry::text).chain([phrases]);
        for word in phrases.flat_map(|phrase| phrase.split([' ', ','])) {
            match (word, relation) {
                ("depends" | "DEPENDENT", _) => relation = "parent",
                ("consists" | "CONDITIONAL", _) => relation = "alternative",
                ("backup" | "BACKUP", _) => relation = "backup",
                _ if !word.starts_with("Stage-") => {}
                (_, "parent") => {
                    let parent = self.id(word);
                    self.link(parent, stage);
                }
                (_, "alternative") => {
                    let alternative = self.id(word);
                    self.all[alternative].is_alternative = true;
                    self.link(stage, alternative);
                }
                _ => self.all[stage].backup = Some(self.id(word)),
            }
        }
    }

    fn link(&mut self, parent: StageId, child: StageId) {
        self.all[child].parents.push(parent);
        self.all[parent].children.push(child);
    }

    /// The stages before `start`, in the order of its dependencies. `go_on` says whether to look behind one.
    pub fn before(&self, start: StageId, go_on: impl Fn(StageId) -> bool) -> Vec<StageId> {
        if !self.has_dependencies {
            return (0..self.all.len()).filter(|&stage| stage != start).collect();
        }
        let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter([start]));
        let mut pending: Vec<StageId> = self.all[start].parents.iter().rev().copied().collect();
        while let Some(stage) = pending.pop() {
            if seen.insert(stage) {
                found.push(stage);
                pending.extend(self.all[stage].parents.iter().rev().filter(|_| go_on(stage)));
            }
        }
        found
    }
}

fn stage_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ').filter(|word| word.starts_with("Stage-"))
}
