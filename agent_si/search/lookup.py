"""Building tantivy's queries. Nothing is parsed, so no text is a syntax error."""

from collections.abc import Iterable, Sequence

from tantivy import FieldType, Occur, Query

from agent_si.search.model import Scope
from agent_si.search.schema import moment, schema, tag


def word(stem: str) -> Query:
    return Query.term_query(schema(), "words", stem, "freq")


def phrase(stems: Sequence[tuple[int, str]]) -> Query:
    """Each stem with its position."""
    return Query.phrase_query(schema(), "words", list(stems)) if len(stems) > 1 else word(stems[0][1])


def symbols(run: str) -> Query:
    escaped = "".join(f"\\x{{{ord(char):x}}}" for char in run)
    return Query.regex_query(schema(), "symbols", f".*{escaped}.*")


def tagged(kind: str, *names: str) -> Query:
    return any_of(Query.term_query(schema(), "tags", tag(kind, name), "basic") for name in names)


def on_days(days: Iterable[str]) -> Query:
    """Each is YYYY-MM-DD, or MM-DD for that day of any year."""
    return Query.regex_query(schema(), "tags", f"day:([0-9]{{4}}-)?({'|'.join(days)})")


def among(field: str, numbers: Iterable[int]) -> Query:
    return Query.term_set_query(schema(), field, list(numbers))


def any_of(queries: Iterable[Query]) -> Query:
    clauses = [(Occur.Should, query) for query in queries]
    return clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)


def narrowed(query: Query, must: Iterable[Query] = (), must_not: Iterable[Query] = ()) -> Query:
    """`query` with its scores unchanged, on fewer documents."""
    return Query.boolean_query(
        [
            (Occur.Must, query),
            *((Occur.Must, Query.const_score_query(condition, 0)) for condition in must),
            *((Occur.MustNot, condition) for condition in must_not),
        ]
    )


def within(scope: Scope) -> list[Query]:
    conditions = [
        tagged(kind, *names)
        for kind, names in (("side", scope.sides), ("project", scope.projects), ("harness", scope.harness.split()))
        if names
    ]
    if scope.since or scope.until:
        first, last = moment(scope.since), moment(scope.until or "9999") - 1
        conditions.append(Query.range_query(schema(), "time", FieldType.Integer, first, last))
    return conditions
