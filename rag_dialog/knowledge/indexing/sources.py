"""What one sync is asked to index."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.indexing.files import Listing, list_files
from rag_dialog.knowledge.indexing.options import Rules, SourceOptions
from rag_dialog.knowledge.website.urls import Site, is_web
from rag_dialog.textfiles import check_encoding


@dataclass(frozen=True)
class Sources:
    paths: Sequence[str | Path]
    sites: Sequence[Site]
    encoding: str | None
    options: SourceOptions

    @classmethod
    def checked(
        cls,
        given: Sequence[str | Path],
        encoding: str | None = None,
        exclude: str | Sequence[str] | None = None,
        base_url: str | None = None,
        max_pages: int | None = None,
    ) -> "Sources":
        if not given:
            raise UsageError("Give at least one file, folder or URL to index.")
        if not all(isinstance(each, str | os.PathLike) for each in given):
            raise UsageError("Give each file or folder as a path of its own: sync('a', 'b').")
        if encoding is not None:
            check_encoding(encoding)
        sites = list(dict.fromkeys(Site.at(str(each)) for each in given if is_web(each)))
        paths = [each for each in given if not is_web(each)]
        if base_url and not paths:
            raise UsageError("A base URL is for a folder. A website's pages have their own.")
        return cls(paths, sites, encoding, SourceOptions.checked(exclude, base_url, max_pages))

    @property
    def roots(self) -> list[Path]:
        return [Path(path).expanduser().resolve() for path in self.paths]

    def rules(self, remembered: Rules) -> Rules:
        for_folders = self.options.model_copy(update={"max_pages": None})
        for_sites = self.options.model_copy(update={"base_url": None})
        starts = [site.start for site in self.sites]
        return remembered.given(self.roots, for_folders).given(starts, for_sites)

    def list_files(self, remembered: Rules | None = None) -> Listing:
        return list_files(self.paths, self.rules(remembered or Rules({})))
