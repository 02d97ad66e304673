"""rank-bm25 and bm25s with their default settings, a message a document.

`python -m bench.peers NAME FOLDER QUERY` searches a saved index. Each library is imported only where it is used, so
that such a process pays for one.
"""

import pickle
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self


class RankBm25:
    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        from rank_bm25 import BM25Okapi

        return cls(BM25Okapi([cls._words(text) for text in texts]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(pickle.loads((folder / "index.pickle").read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / "index.pickle").write_bytes(pickle.dumps(self._index))

    def search(self, query: str, limit: int) -> list[int]:
        scores = self._index.get_scores(self._words(query))
        return [int(number) for number in (-scores).argsort(kind="stable")[:limit] if scores[number] > 0]

    @staticmethod
    def _words(text: str) -> list[str]:
        return re.findall(r"\w+", text.lower())


class Bm25s:
    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        import bm25s

        index = bm25s.BM25()
        index.index(cls._tokens(texts), show_progress=False)
        return cls(index)

    @classmethod
    def load(cls, folder: Path) -> Self:
        import bm25s

        return cls(bm25s.BM25.load(folder, mmap=True, show_progress=False))

    def save(self, folder: Path) -> None:
        self._index.save(folder, show_progress=False)

    def search(self, query: str, limit: int) -> list[int]:
        limit = min(limit, self._index.scores["num_docs"])
        [numbers], [scores] = self._index.retrieve(self._tokens([query]), k=limit, show_progress=False)
        return [int(number) for number in numbers[scores > 0]]

    @staticmethod
    def _tokens(texts: Sequence[str]) -> Any:
        import bm25s
        import Stemmer

        return bm25s.tokenize(list(texts), stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)


PEERS: dict[str, type[RankBm25 | Bm25s]] = {"rank-bm25": RankBm25, "bm25s": Bm25s}

if __name__ == "__main__":
    name, folder, query = sys.argv[1:]
    print(*PEERS[name].load(Path(folder)).search(query, 8))
