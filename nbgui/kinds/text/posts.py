"""Normalization of online posts: HTML entities are decoded, and handles and URLs become generic tokens."""

import html
import re
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import pyarrow.compute as pc

from nbgui.io.sheet import StringArray, to_string_array
from nbgui.kinds.text.tokenizer import escape_token

HANDLE_TOKEN, URL_TOKEN = "@user", "http://"  # A URL's host is a second token, with URL_TOKEN as its prefix.
MIN_URL_PREFIX_LENGTH = len("www.")

_ENTITY_PATTERN = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_NAME_LETTERS = "A-Za-z_À-ÖØ-öø-ɏΆ-ԯ"  # Latin, Greek and Cyrillic. In a script without spaces, a name has no clear end.
# This has the same meaning in Arrow's RE2.
_HANDLE_PATTERN = re.compile(rf"(^|[^0-9{_NAME_LETTERS}@])@[0-9]*[{_NAME_LETTERS}][0-9{_NAME_LETTERS}]*")
_URL_PATTERN = re.compile(
    r"(?ai)(?:https?://(?:www\.)?|\bwww\.(?=\w))((?:[a-z0-9-]++(?:\.(?=[a-z0-9]))?)*+)(?:[:/?#][!#-;=?-~]*+)?"
)
_ESCAPED_HANDLE = escape_token(HANDLE_TOKEN)


@lru_cache(1000)
def _decode_entity(name: str) -> str:
    return html.unescape(f"&{name};")


@lru_cache(1000)
def _format_url_tokens(host: str) -> str:
    return escape_token(URL_TOKEN) + (escape_token(URL_TOKEN + host) if host else "")


def _replace_entity(match: re.Match[str]) -> str:
    return _decode_entity(match[1])


def _replace_url(match: re.Match[str]) -> str:
    return _format_url_tokens(match[1])


def _transform_rows(texts: StringArray, row_filter: str, rewrite: Callable[[StringArray], StringArray]) -> StringArray:
    """Apply `rewrite` to the rows that match the regular expression `row_filter`, which is much faster to search."""
    mask = pc.match_substring_regex(texts, row_filter)
    return pc.replace_with_mask(texts, mask, rewrite(texts.filter(mask))) if mask.true_count else texts


def _replace_pattern(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], texts: StringArray
) -> StringArray:
    return to_string_array([pattern.sub(replace, text) for text in texts.to_pylist()])


def _replace_handles(texts: StringArray) -> StringArray:
    return pc.replace_substring_regex(texts, _HANDLE_PATTERN.pattern, rf"\1{_ESCAPED_HANDLE}")


def normalize_posts(texts: StringArray) -> StringArray:
    texts = _transform_rows(texts, r"&#?\w+;", partial(_replace_pattern, _ENTITY_PATTERN, _replace_entity))
    texts = _transform_rows(texts, r"://|[Ww]{3}\.", partial(_replace_pattern, _URL_PATTERN, _replace_url))
    return _transform_rows(texts, r"\B@\S", _replace_handles)


def normalize_post_with_offsets(text: str) -> tuple[str, list[int], list[int]]:
    """Return one text as `normalize_posts` does, and the start and end in `text` of each of its characters."""
    starts, ends = np.arange(len(text)), np.arange(1, len(text) + 1)
    for pattern, replace in (
        (_ENTITY_PATTERN, _replace_entity),
        (_URL_PATTERN, _replace_url),
        (_HANDLE_PATTERN, lambda match: _ESCAPED_HANDLE),
    ):
        pieces, start_pieces, end_pieces, position = [], [], [], 0
        for match in pattern.finditer(text):
            start, end = match.end(1) if pattern is _HANDLE_PATTERN else match.start(), match.end()
            replacement = replace(match)
            new_starts, new_ends = np.full(len(replacement), starts[start]), np.full(len(replacement), ends[end - 1])
            if pattern is _URL_PATTERN and match[1]:  # The two tokens divide the URL, so that they do not overlap.
                length = len(escape_token(URL_TOKEN))
                new_ends[:length] = new_starts[length:] = starts[start + MIN_URL_PREFIX_LENGTH]
            pieces += [text[position:start], replacement]
            start_pieces += [starts[position:start], new_starts]
            end_pieces += [ends[position:start], new_ends]
            position = end
        text = "".join([*pieces, text[position:]])
        starts = np.concatenate([*start_pieces, starts[position:]])
        ends = np.concatenate([*end_pieces, ends[position:]])
    return text, starts.tolist(), ends.tolist()


def is_generic_token(word: str) -> bool:
    return word == HANDLE_TOKEN or word.startswith(URL_TOKEN)
