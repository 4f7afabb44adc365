//! The outermost layer of a column's type.

/// What a type is made of. The parts are types again.
///
/// ```
/// use unplan::catalog::Shape;
///
/// let fields = vec![("os", "string"), ("geo", "map<string,decimal(9,6)>")];
/// assert_eq!(Shape::of("struct<os:string,geo:map<string,decimal(9,6)>>"), Shape::Struct(fields));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shape<'a> {
    /// Nothing, or the type is unknown.
    Scalar,
    /// Fields, each with its name and type.
    Struct(Vec<(&'a str, &'a str)>),
    /// Elements of this type. Flink's multiset is one too.
    Array(&'a str),
    /// Keys and values.
    Map(&'a str, &'a str),
}

impl<'a> Shape<'a> {
    /// The shape of a type as [`Column::data_type`](super::Column::data_type) spells it.
    pub fn of(data_type: &'a str) -> Self {
        let Some((kind, inside)) = data_type.strip_suffix('>').and_then(|open| open.split_once('<')) else {
            return Self::Scalar;
        };
        match (kind, split_outside_brackets(inside, b',').as_slice()) {
            ("array" | "multiset", &[element]) => Self::Array(element),
            ("map", &[key, value]) => Self::Map(key, value),
            ("struct", fields) => {
                let field = |field: &&'a str| match split_outside_brackets(field, b':')[..] {
                    [name, data_type] => Some((name.trim_matches('`'), data_type)),
                    _ => None,
                };
                Self::Struct(fields.iter().filter_map(field).collect())
            }
            _ => Self::Scalar,
        }
    }
}

fn split_outside_brackets(text: &str, separator: u8) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut quoted) = (Vec::new(), 0, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'`' => quoted = !quoted,
            _ if quoted => {}
            b'<' | b'(' => depth += 1,
            b'>' | b')' => depth -= 1,
            _ if byte == separator && depth == 0 => {
                parts.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}
