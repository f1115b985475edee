"""Runs the CSS cascade over a page, as a browser on a desktop's screen does."""

import operator
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import cssselect2
import tinycss2

from rag_dialog.knowledge.readers.stylesheets import resolve

Style = Mapping[str, str]

_SCREEN = {"width": 1280, "height": 800}
_SIZE = re.compile(r"(min-|max-)?(?:device-)?(width|height) ?(:|[<>]=?) ?(\d*\.?\d+)(px|r?em)?")
_COMPARE = {"min-:": operator.ge, "max-:": operator.le, ":": operator.eq}
_COMPARE |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TRUE_OF_THE_SCREEN = re.compile(r"all|screen|color|.*: ?(?:landscape|light|hover|fine|no-pref.*)")
_LONGHANDS = {"text-decoration-line": "text-decoration", "background-color": "background"}
_LONGHANDS |= {"overflow-x": "overflow", "overflow-y": "overflow"}
_NEAR_SIBLINGS = 20
_LONGEST_NESTED_SELECTOR = 1000
_UNLAYERED = 10**6
_SHEETS_KEPT = 64

# The states that a click, a pointer or a tab brings about, and those that it ends.
_OPENED = re.compile(
    r":(?:checked|target|hover|active|focus(?:-within|-visible)?)(?![\w-])"
    r"|\[(?:open|aria-(?:expanded|selected)=\W?true\W?|data-state=\W?(?:open|active)\W?)\]"
    r"|\.(?:(?:is-|[\w-]+--)?(?:active|open|opened|show|shown|expanded|selected|current|visible)"
    r"|in|on)(?![\w-])"
)
_CLOSED = re.compile(r"\.(?:is-)?(?:collapsed|closed|folded)(?![\w-])|\[aria-expanded=\W?false\W?]")
_NEVER = ".rag-dialog-never"


class Node(cssselect2.ElementWrapper):  # type: ignore[misc]
    @property
    def previous_siblings(self) -> Iterator["Node"]:
        """The nearest, and the first of each kind. All of them would take quadratic time."""
        node = self
        for _ in range(min(self.index, _NEAR_SIBLINGS)):
            node = node.previous
            yield node
        if node.index:
            yield from takewhile(
                lambda each: each.index < node.index, self.parent.first_of_each_kind
            )

    @cached_property
    def first_of_each_kind(self) -> list["Node"]:
        kinds: dict[tuple[Any, ...], Node] = {}
        for child in self.iter_children():
            kinds.setdefault((child.local_name, *child.etree_element.items()), child)
        return list(kinds.values())


class _Declaration(NamedTuple):
    name: str
    value: str
    important: bool


class _Rule(NamedTuple):
    as_loaded: Any
    as_opened: Any
    """Its selector with everything unfolded, unless it only folds."""
    layers: tuple[str, ...]
    declarations: list[_Declaration]


class Cascade:
    def __init__(self, root: Any, linked: Mapping[str, str], properties: frozenset[str]) -> None:
        """`linked` has the style sheets that came with the page, by their address from it."""
        self._linked, self._properties = dict(linked), properties
        self._as_loaded, self._as_opened = cssselect2.Matcher(), cssselect2.Matcher()
        self._layers: dict[str, int] = {}
        self._inline: dict[str, list[_Declaration]] = {"": []}
        self.is_complete = True
        """Whether every style sheet that the page names is at hand."""
        for element in root.iter("style", "link"):
            inert = next(element.iterancestors("template", "noscript"), None) is not None
            if inert or "disabled" in element.attrib or not _fits(element.get("media", "")):
                continue
            if element.tag == "style":
                self._add_sheet(element.text or "", "")
            elif element.get("rel", "").lower().split() == ["stylesheet"]:
                self._import(resolve("", element.get("href", "")))

    def style(self, node: Node, opened: bool = False) -> Style:
        """What is declared for it, as the page loads or with everything unfolded."""
        matched = (self._as_opened if opened else self._as_loaded).match(node)
        if not (inline := node.etree_element.get("style", "")) and not matched:
            return {}
        if inline not in self._inline:
            nodes = tinycss2.parse_blocks_contents(inline)
            self._inline[inline] = _declarations(nodes, self._properties)
        ranked = [
            ((each.important, 0, -layer if each.important else layer), each)
            for _, _, pseudo_element, (layer, declarations) in matched
            for each in declarations
            if not pseudo_element
        ] + [((each.important, 1, 0), each) for each in self._inline[inline]]
        return {each.name: each.value for _, each in sorted(ranked, key=operator.itemgetter(0))}

    def _import(self, address: str) -> None:
        if address in self._linked:
            text, self._linked[address] = self._linked[address], ""  # sheets may import each other
            self._add_sheet(text, address)
        else:
            self.is_complete = False

    def _add_sheet(self, text: str, address: str) -> None:
        sheet = _compiled(text, self._properties)
        for name in sheet.imports:
            self._import(resolve(address, name))
        for name in sheet.layers:
            self._layers.setdefault(name, len(self._layers))
        for rule in sheet.rules:
            layer = min(map(self._layers.__getitem__, rule.layers), default=_UNLAYERED)
            self._as_loaded.add_selector(rule.as_loaded, (layer, rule.declarations))
            if rule.as_opened:
                self._as_opened.add_selector(rule.as_opened, (layer, rule.declarations))


class _Sheet:
    def __init__(self, text: str, properties: frozenset[str]) -> None:
        self._properties = properties
        self.imports: list[str] = []
        self.layers: list[str] = []
        self.rules: list[_Rule] = []
        self._add_rules(tinycss2.parse_stylesheet(text), "", ())

    def _add_rules(self, rules: list[Any], parent: str, layers: tuple[str, ...]) -> None:
        if parent and (declarations := _declarations(rules, self._properties)):
            self._add_selectors(parent, layers, declarations)
        for rule in rules:
            if rule.type not in ("qualified-rule", "at-rule"):
                continue
            prelude = _text(rule.prelude)
            inside = tinycss2.parse_blocks_contents(rule.content or [])
            if rule.type == "qualified-rule":
                selectors = _nested(rule.prelude, parent) if parent else prelude
                self._add_rules(inside, selectors, layers)
            elif rule.lower_at_keyword == "import" and prelude:
                self._add_import(*(token for token in rule.prelude if token.type != "whitespace"))
            elif rule.lower_at_keyword == "layer":
                self.layers += map(str.strip, prelude.split(","))
                self._add_rules(inside, parent, (*layers, self.layers[-1]))
            elif (rule.lower_at_keyword == "media" and _fits(prelude)) or (
                rule.lower_at_keyword == "supports" and not prelude.startswith("not")
            ):
                self._add_rules(inside, parent, layers)

    def _add_import(self, target: Any, *media: Any) -> None:
        if _fits(" ".join(token.serialize() for token in media)):
            tokens = getattr(target, "arguments", [target])
            self.imports.append("".join(getattr(token, "value", "") for token in tokens))

    def _add_selectors(
        self, selectors: str, layers: tuple[str, ...], declarations: list[_Declaration]
    ) -> None:
        hides = ("display", "none") in (each[:2] for each in declarations)
        for selector in _split(tinycss2.parse_component_value_list(selectors)):
            opened = selector
            # A bare `.active` says nothing of which elements can become so.
            if re.search(r"[.#\[]|\w.*[\s>+~]\w", _OPENED.sub("", selector)):
                opened = _CLOSED.sub(_NEVER, _OPENED.sub(f":not({_NEVER})", selector))
            try:
                compiled = cssselect2.compile_selector_list(selector)
                other = compiled if opened == selector else cssselect2.compile_selector_list(opened)
            except (cssselect2.SelectorError, NotImplementedError):
                continue  # such as a pseudo-class of one browser
            as_opened = other[0] if opened == selector or not hides else None
            self.rules.append(_Rule(compiled[0], as_opened, layers, declarations))


# A site's pages share their sheets, which take longer to compile than a page takes to read.
_compiled = lru_cache(_SHEETS_KEPT)(_Sheet)


def _declarations(nodes: list[Any], properties: frozenset[str]) -> list[_Declaration]:
    named = (
        (_LONGHANDS.get(node.lower_name, node.lower_name), node)
        for node in nodes
        if node.type == "declaration"
    )
    return [
        _Declaration(name, _text(node.value).lower(), node.important)
        for name, node in named
        if name in properties
    ]


def _text(tokens: list[Any]) -> str:
    return str(tinycss2.serialize(token for token in tokens if token.type != "comment")).strip()


def _split(tokens: list[Any]) -> list[str]:
    groups: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return list(filter(None, map(_text, groups)))


def _nested(prelude: list[Any], parent: str) -> str:
    """Each level may double it, so one past the limit matches nothing."""
    parts = (each if "&" in each else f"& {each}" for each in _split(prelude))
    whole = ",".join(
        each.replace("&", f":is({parent[:_LONGEST_NESTED_SELECTOR]})") for each in parts
    )
    return whole if len(whole) <= _LONGEST_NESTED_SELECTOR else _NEVER


def _fits(queries: str) -> bool:
    """Whether a list of media queries takes in the screen."""
    for query in " ".join(queries.lower().split()).split(","):
        query = query.strip().removeprefix("only ") or "all"
        tests = re.split(r"\band\b", query.removeprefix("not "))
        if all(_holds(test.strip("() ")) for test in tests) != query.startswith("not "):
            return True
    return False


def _holds(test: str) -> bool:
    if size := _SIZE.fullmatch(test):
        bound, side, sign, number, unit = size.groups("")
        compare = _COMPARE.get(bound + sign, operator.eq)
        return bool(compare(_SCREEN[side], float(number) * (16 if "em" in unit else 1)))
    return bool(_TRUE_OF_THE_SCREEN.fullmatch(test))
