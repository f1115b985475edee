"""How each source is to be indexed. An index remembers it, so that a later sync does the same."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError

from rag_dialog.errors import UsageError, explain
from rag_dialog.knowledge.indexing.links import Publication, check_base_url
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import SYNC_STATE, Writes
from rag_dialog.knowledge.website.urls import Site, address, is_web, suffix_of

_SETTING = f"{SYNC_STATE}options"


def _check_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    GitIgnoreSpec.from_lines(patterns)
    return tuple(pattern for pattern in patterns if pattern.strip())


class SourceOptions(BaseModel, frozen=True):
    """None leaves an option as it was, and an empty one clears it."""

    exclude: Annotated[tuple[str, ...], AfterValidator(_check_patterns)] | None = None
    base_url: Annotated[str, AfterValidator(check_base_url)] | None = None
    max_pages: Annotated[int, Field(ge=1)] | None = None
    deleted: tuple[str, ...] | None = None
    """Paths from the source, or URLs. Not in `exclude`, which each start of a bot may replace."""

    @classmethod
    def checked(
        cls, exclude: str | Sequence[str] | None, base_url: str | None, max_pages: int | None
    ) -> "SourceOptions":
        patterns = [exclude] if isinstance(exclude, str) else exclude
        try:
            return cls.model_validate(
                {"exclude": patterns, "base_url": base_url, "max_pages": max_pages}
            )
        except ValidationError as error:
            raise UsageError(f"{explain(error)}.") from None  # the cause may quote a password

    def over(self, earlier: "SourceOptions") -> "SourceOptions":
        values = earlier.model_dump() | self.model_dump(exclude_none=True)
        return SourceOptions.model_construct(**{k: v for k, v in values.items() if v})


_BY_SOURCE = TypeAdapter(dict[str, SourceOptions])


class Rules:
    """The options of all sources. Each source's hold for all under it, however that is reached."""

    def __init__(self, options: Mapping[str, SourceOptions]) -> None:
        self.options = {name: each for name, each in options.items() if each != SourceOptions()}
        folders = {Path(name): each for name, each in self.options.items() if not is_web(name)}
        self._base_urls = {path: each.base_url for path, each in folders.items() if each.base_url}
        self._folders = {
            path: _Patterns(each.exclude, [f"{path.name}/", f"{path.as_posix()}/"])
            for path, each in folders.items()
            if each.exclude
        }
        self._sites = {
            address(prefix := Site.at(name).prefix): _Patterns(each.exclude, _spellings(prefix))
            for name, each in self.options.items()
            if is_web(name) and each.exclude
        }
        deleted = [(name, p) for name, each in self.options.items() for p in each.deleted or ()]
        self.deleted_files = {Path(name, place) for name, place in deleted if not is_web(name)}
        self.deleted_pages = {address(place) for name, place in deleted if is_web(name)}

    @classmethod
    def of(cls, store: Store | None) -> "Rules":
        return cls(_BY_SOURCE.validate_json((store and store.setting(_SETTING)) or "{}"))

    def save(self, writes: Writes) -> None:
        writes.save_settings({_SETTING: _BY_SOURCE.dump_json(self.options).decode()})

    def get(self, source: str | Path) -> SourceOptions:
        return self.options.get(str(source), SourceOptions())

    def given(self, sources: Sequence[str | Path], options: SourceOptions) -> "Rules":
        return Rules(self.options | {str(each): options.over(self.get(each)) for each in sources})

    def moved(self, moves: Mapping[Path, Path]) -> "Rules":
        """A source takes its options with it."""
        options = {str(new): self.get(new).over(self.get(old)) for old, new in moves.items()}
        return Rules(self.options | options)

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        return any(
            patterns.match(path.relative_to(root).parts, is_folder)
            for root, patterns in self._folders.items()
            if path.is_relative_to(root)
        )

    def excludes_url(self, url: str) -> bool:
        place, _, query = address(url).partition("?")
        for root, patterns in self._sites.items():
            if place.startswith(root):
                steps = [*filter(None, unquote(place.removeprefix(root)).split("/"))]
                last = unquote(urlsplit(url).path.rpartition("/")[2])
                steps += [last] * bool(last and steps[-1:] != [last] and suffix_of(url))
                if patterns.match(steps, not suffix_of(url)) or (
                    query and patterns.match([*steps[:-1], f"{''.join(steps[-1:])}?{query}"], False)
                ):
                    return True
        return False

    def publication(self, path: Path, file: Path) -> Publication | None:
        """Where a file, or its member at `path`, is on the web, by the nearest `base_url`."""
        for root in (file, *file.parents) if self._base_urls else ():
            if base_url := self._base_urls.get(root):
                # Only an archive that is itself a source stands for a folder.
                inner = PurePath(path.name) if root == path else None
                inner = inner or (path if root == file else file).relative_to(root)
                return Publication(base_url, inner.as_posix())
        return None


class _Patterns:
    def __init__(self, patterns: Sequence[str], roots: Sequence[str]) -> None:
        """A pattern may also begin with one of `roots`, as documents are listed that way."""
        spec = GitIgnoreSpec.from_lines(line for p in patterns for line in _forms(p, roots))
        self._matches = lru_cache(1024)(spec.match_file)

    def match(self, steps: Sequence[str], is_folder: bool) -> bool:
        """As in Git, nothing comes back from within a folder that is excluded."""
        folders = range(1, len(steps) + is_folder)
        return any(self._matches(f"{'/'.join(steps[:n])}/") for n in folders) or (
            bool(steps) and not is_folder and self._matches("/".join(steps))
        )


def _forms(pattern: str, roots: Sequence[str]) -> Iterator[str]:
    yield pattern
    negation, body = "!" * pattern.startswith("!"), pattern.removeprefix("!")
    for root in ("./", *roots):
        if body.startswith(root) and body != root:
            yield f"{negation}/{body.removeprefix(root)}"


def _spellings(prefix: str) -> list[str]:
    whole, path = unquote(prefix), unquote(urlsplit(prefix).path)
    return [whole, whole.partition("://")[2], *filter(None, [path.lstrip("/")]), path]
