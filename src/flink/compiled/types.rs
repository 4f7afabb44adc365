//! Types, which are a string such as ``ROW<`id` BIGINT, `page` ROW<`url` STRING>>`` or, if one holds a time attribute
//! or is of a user's class, an object.

use serde::Deserialize;

use super::spec::Json;
use crate::flink::json::Text;
use crate::plan::Plan;

/// A type in either spelling.
#[derive(Clone, Copy)]
pub(super) enum Type<'a> {
    Printed(&'a str),
    Object(&'a str),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Object<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    precision: Option<u8>,
    /// `ROWTIME` or `PROCTIME`.
    kind: Option<&'a str>,
    #[serde(alias = "attributes")]
    fields: Vec<ObjectField<'a>>,
    /// A column's type may wrap the type proper.
    logical_type: Option<Json<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ObjectField<'a> {
    name: Text<'a>,
    #[serde(alias = "attributeType")]
    field_type: Option<Json<'a>>,
}

#[derive(Default)]
pub(super) struct RowType<'a> {
    pub names: Vec<&'a str>,
    /// The position of the column that is the event time.
    pub event_time: Option<usize>,
}

impl<'a> RowType<'a> {
    pub fn parse(json: Json<'a>, plan: &Plan<'a>) -> Self {
        let fields = Type::of(json, plan).fields(plan);
        let is_event_time =
            |(_, field): &(_, Type)| matches!(field, Type::Object(json) if object(json).kind == Some("ROWTIME"));
        Self {
            event_time: fields.iter().position(is_event_time),
            names: fields.into_iter().map(|(name, _)| name).collect(),
        }
    }
}

fn object(json: &str) -> Object<'_> {
    serde_json::from_str(json).unwrap_or_default()
}

impl<'a> Type<'a> {
    pub fn of(json: Json<'a>, plan: &Plan<'a>) -> Self {
        match json.get().strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(text) if !text.contains('\\') => Self::Printed(text),
            Some(_) => Self::Printed(serde_json::from_str::<Text>(json.get()).unwrap_or_default().keep(plan.arena())),
            None => Self::Object(json.get()),
        }
    }

    /// The type as a cast names it.
    pub fn name(self, plan: &Plan<'a>) -> &'a str {
        match self {
            Self::Printed(text) => text,
            Self::Object(json) => match object(json) {
                Object { name, precision: Some(precision), .. } => {
                    plan.text(&format!("{}({precision})", name.trim_end_matches("_WITHOUT_TIME_ZONE")))
                }
                Object { name, .. } => name,
            },
        }
    }

    /// The fields of a row. Other types have none.
    pub fn fields(self, plan: &Plan<'a>) -> Vec<(&'a str, Self)> {
        let json = match self {
            Self::Printed(text) => return printed_fields(text, plan),
            Self::Object(json) => json,
        };
        let mut row = object(json);
        match row.logical_type.map(|json| Self::of(json, plan)) {
            Some(Self::Printed(text)) => return printed_fields(text, plan),
            Some(Self::Object(json)) => row = object(json),
            None => {}
        }
        let field = |field: &ObjectField<'a>| {
            (field.name.keep(plan.arena()), field.field_type.map_or(Self::Printed(""), |json| Self::of(json, plan)))
        };
        row.fields.iter().map(field).collect()
    }
}

fn printed_fields<'a>(text: &'a str, plan: &Plan<'a>) -> Vec<(&'a str, Type<'a>)> {
    let mut fields = Vec::new();
    let Some(mut rest) = text.strip_prefix("ROW<").or(text.strip_prefix("STRUCTURED<")) else { return fields };
    if !rest.starts_with('`') {
        rest = rest.get(field_length(rest) + 2..).unwrap_or_default();
    }
    while rest.starts_with('`') {
        let (field, after) = rest.split_at(field_length(rest));
        let mut end = 1;
        while let Some(quote) = field[end..].find('`').map(|offset| end + offset) {
            end = quote + 1 + usize::from(field[quote + 1..].starts_with('`'));
            if end == quote + 1 {
                let name = &field[1..quote];
                let name = if name.contains('`') { plan.text(&name.replace("``", "`")) } else { name };
                fields.push((name, Type::Printed(field[end..].trim_start())));
                break;
            }
        }
        rest = after.strip_prefix(", ").unwrap_or_default();
    }
    fields
}

/// Up to the comma or `>` that ends a field, past quoted names and comments.
fn field_length(text: &str) -> usize {
    let (mut depth, mut quote) = (0_usize, None);
    let is_end = |byte: u8| {
        match (byte, quote) {
            (_, Some(open)) => quote = quote.filter(|_| byte != open),
            (b'`' | b'\'', None) => quote = Some(byte),
            (b'<' | b'(', None) => depth += 1,
            (b',' | b'>', None) if depth == 0 => return true,
            (b'>' | b')', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    };
    text.bytes().position(is_end).unwrap_or(text.len())
}
