"""The keyword index on disk: opening it, seeing its latest commit, and writing to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson
import tantivy

from agent_si.errors import BrokenIndex, StorageError
from agent_si.files import Stamp, private_folder, stamp, writing
from agent_si.search.model import Entry
from agent_si.search.passages import passages
from agent_si.search.terms import analyzer, spelled_out

VERSION = 1


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="words")
    builder.add_text_field("group", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


class Writer:
    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def extend(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            for text in passages(entry.text):
                document = tantivy.Document()
                document.add_text("words", spelled_out(text))
                document.add_text("group", entry.group)
                document.add_bytes("entry", orjson.dumps(tuple(entry._replace(text=text))))
                self._writer.add_document(document)

    def remove(self, group: str) -> None:
        self._writer.delete_documents_by_term("group", group)

    def commit(self) -> None:
        try:
            self._writer.commit()
        except ValueError as error:
            raise StorageError(f"cannot write the index: {error}. Check the free space, then try again") from error


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._latest: tuple[Stamp | None, tantivy.Searcher | None] = (None, None)

    @contextmanager
    def reading(self) -> Iterator[tantivy.Searcher | None]:
        try:
            now = stamp(self.folder / "meta.json")
            if now != self._latest[0]:
                self._latest = (now, self._open().searcher() if now else None)
            yield self._latest[1]
        except ValueError as error:
            raise BrokenIndex(f"cannot read the index in {self.folder}: {error}") from error

    @contextmanager
    def writer(self, bulk: bool) -> Iterator[Writer]:
        with writing(self.folder):
            private_folder(self.folder)
        writer = self._open().writer(64_000_000 if bulk else 15_000_000, 1)
        try:
            yield Writer(writer)
        finally:
            writer.wait_merging_threads()

    def groups(self) -> set[str]:
        with self.reading() as searcher:
            everything = tantivy.Query.all_query()
            return {group for group, _ in searcher.terms_with_prefix("group", "", everything)} if searcher else set()

    def _open(self) -> tantivy.Index:
        index = tantivy.Index(schema(), str(self.folder))
        index.config_reader("manual")
        index.register_tokenizer("words", analyzer())
        return index
