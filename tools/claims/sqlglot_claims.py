"""Prints sqlglot's column lineage of an INSERT or CREATE … AS as records that `unplan verify --against` reads.

python tools/claims/sqlglot_claims.py schema.sql query.sql > claims.jsonl
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.qualify import qualify

Schema = dict[str, dict[str, dict[str, str]]]


def read_schema(ddl: str, dialect: str) -> Schema:
    """The columns of each table, partition columns last."""
    schema: Schema = {}
    for create in sqlglot.parse(ddl, read=dialect):
        if isinstance(create, exp.Create) and create.kind == "TABLE" and isinstance(create.this, exp.Schema):
            table = create.this.this
            columns = [column for column in create.find_all(exp.ColumnDef) if isinstance(column.parent, exp.Schema)]
            columns.sort(key=lambda column: column.parent is not create.this)
            schema.setdefault(table.db, {})[table.name] = {column.name: "UNKNOWN" for column in columns}
        elif isinstance(create, exp.Create) and (like := create.find(exp.LikeProperty)):
            schema.setdefault(create.this.db, {})[create.this.name] = schema[like.this.db][like.this.name]
    return schema


def claims(sql: str, schema: Schema, dialect: str) -> Iterator[dict[str, Any]]:
    statement = sqlglot.parse_one(sql, read=dialect)
    if not isinstance(statement, (exp.Insert, exp.Create)) or not (target := statement.this.find(exp.Table)):
        return
    query = statement.expression
    if statement.args.get("with_"):
        query.set("with_", statement.args["with_"])
    query = qualify(query, schema=dict(schema), dialect=dialect, validate_qualify_columns=False, identify=False)
    static = {equality.this.name for equality in target.find_all(exp.EQ)}
    declared = [name for name in schema.get(target.db, {}).get(target.name, {}) if name not in static]
    listed = [column.name for column in statement.this.expressions]
    for name, selected in zip(listed or declared or query.named_selects, query.named_selects):
        nodes = lineage(selected, query, dict(schema), dialect=dialect).walk()
        sources = {
            f"{exp.table_name(node.source)}.{exp.to_column(node.name, dialect=dialect).name}"
            for node in nodes
            if isinstance(node.source, exp.Table)
        }
        yield {"targetTable": exp.table_name(target), "targetColumn": name, "sourceColumns": sorted(sources)}


if __name__ == "__main__":
    ddl_text, query_text = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:3])
    for claim in claims(query_text, read_schema(ddl_text, "spark"), "spark"):
        print(json.dumps(claim, ensure_ascii=False))
