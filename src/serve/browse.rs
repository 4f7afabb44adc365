//! What the page asks as a reader moves about: search, the tables around one, a column's path, a table's details.

use axum::extract::State;
use axum::http::StatusCode;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::params::{Asked, Paged, within};
use super::problem::Problem;
use super::{Answer, Service};
use crate::graph::{Bounds, Direction, Level, Reach, Relation, Subject, Table, View};
use crate::render::page::{Edge, Place, TableDetails};

const MAX_DEPTH: usize = 10;
const MAX_NEIGHBOURS: usize = 2000;
const VIEW_TABLES: usize = 300;
/// In each direction.
const PATH_EDGES: usize = 2000;
const WRITERS: usize = 50;

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    q: String,
    kind: Option<Level>,
}

pub(super) async fn search(State(shared): Service, Asked(Search { q, kind }, window, paging): Asked<Search>) -> Answer {
    shared
        .ask(&shared.quick, window, move |view| {
            let page = view.search(&q, kind, paging.offset, paging.limit)?;
            Ok(Paged { items: page.hits, next_offset: page.more.then(|| paging.end()) })
        })
        .await
}

#[derive(Deserialize)]
pub(super) struct Around {
    table: Option<String>,
    job: Option<String>,
    upstream: Option<usize>,
    downstream: Option<usize>,
    neighbours: Option<usize>,
}

#[derive(Serialize)]
struct Link {
    from: String,
    to: String,
    job: String,
    columns: usize,
    partial: bool,
}

#[derive(Serialize)]
struct Neighbourhood {
    tables: Vec<crate::graph::Neighbour>,
    links: Vec<Link>,
}

pub(super) async fn view(State(shared): Service, Asked(around, window, _): Asked<Around>) -> Answer {
    let depth = |name, value: Option<usize>| within(name, value.unwrap_or(2), 0..=MAX_DEPTH).map(|depth| depth as u32);
    let (upstream, downstream) = (depth("upstream", around.upstream)?, depth("downstream", around.downstream)?);
    let neighbours = within("neighbours", around.neighbours.unwrap_or(8), 0..=MAX_NEIGHBOURS)?;
    shared
        .ask(&shared.quick, window, move |view| {
            let start = match (around.table, around.job) {
                (Some(name), None) => Subject::Table { table: table_called(view, &name)? },
                (None, Some(job)) => view.find(&format!("job:{job}")).map_err(Problem::unknown)?,
                _ => return Err(Problem::new(StatusCode::BAD_REQUEST, "name either a table or a job")),
            };
            let found =
                view.neighbourhood(&start, upstream, downstream, neighbours, VIEW_TABLES.max(neighbours + 1))?;
            let links = found.edges.into_iter().map(|edge| Link {
                from: edge.from.name.to_string(),
                to: edge.to.name.to_string(),
                job: edge.job,
                columns: edge.column_edges,
                partial: edge.partial,
            });
            Ok(Neighbourhood { tables: found.tables, links: links.collect() })
        })
        .await
}

#[derive(Deserialize)]
pub(super) struct Named {
    name: String,
}

pub(super) async fn table(State(shared): Service, Asked(Named { name }, window, _): Asked<Named>) -> Answer {
    shared
        .ask(&shared.quick, window, move |view| Ok(TableDetails::of(view, &table_called(view, &name)?, WRITERS)?))
        .await
}

#[derive(Deserialize)]
pub(super) struct Column {
    table: String,
    column: String,
}

pub(super) async fn path(State(shared): Service, Asked(Column { table, column }, window, _): Asked<Column>) -> Answer {
    shared
        .ask(&shared.quick, window, move |view| {
            let start = Subject::Column { table: table_called(view, &table)?, column };
            let (upstream, is_cut_above) = edges(view, &start, Direction::Upstream)?;
            let (downstream, is_cut_below) = edges(view, &start, Direction::Downstream)?;
            let (is_cut, blind) = (is_cut_above || is_cut_below, view.blind_statements()?);
            Ok(json!({"upstream": upstream, "downstream": downstream, "truncated": is_cut, "blindStatements": blind}))
        })
        .await
}

/// The edges of a walk, and whether there are more. Values are followed first, so conditions cannot crowd them out.
fn edges(view: &View, start: &Subject, direction: Direction) -> Result<(Vec<Edge>, bool), Problem> {
    let (mut edges, mut is_cut) = (IndexMap::new(), false);
    for direct_only in [true, false] {
        let walk = view.walk(start, direction, Bounds { limit: Some(PATH_EDGES), direct_only, ..Bounds::default() })?;
        is_cut |= walk.truncated;
        for step in &walk.steps {
            let Some((parent, hop)) = step.parent.zip(step.hop.as_ref()) else { continue };
            let (mut near, far) = (Place::of(&walk.steps[parent]), Place::of(step));
            let edge = match direction {
                Direction::Downstream => Edge::of(step, near, far),
                Direction::Upstream => {
                    // `trace` hangs a statement's conditions under a column. They belong to all its rows.
                    near.column.take_if(|_| (Relation::Filter..=Relation::Rows).contains(&hop.role));
                    Edge::of(step, far, near)
                }
            };
            if let Some(edge) = edge.filter(|edge| direct_only || edge.reach != Reach::Value) {
                edges.entry((edge.from.clone(), edge.to.clone(), edge.role)).or_insert(edge);
            }
        }
    }
    is_cut |= edges.len() > PATH_EDGES;
    Ok((edges.into_values().take(PATH_EDGES).collect(), is_cut))
}

fn table_called(view: &View, name: &str) -> Result<Table, Problem> {
    match view.find(name).map_err(Problem::unknown)? {
        Subject::Table { table } => Ok(table),
        _ => Err(Problem::new(StatusCode::NOT_FOUND, format!("`{name}` is not a table"))),
    }
}
