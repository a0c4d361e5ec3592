"""Extraction of plain text from email messages and HTML."""

import html
import re
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

import webencodings

from nbgui.errors import InputError
from nbgui.io.decoding import detect_encoding

_HEADER = rb"[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+"
_COMMON_HEADER_NAME = rb"(?i:from|to|subject|date|received|return-path|message-id|content-type|mime-version):"
_HEADER_BLOCK_PATTERN = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n)?((?:%s)+)" % _HEADER)
_COMMON_HEADER_PATTERN = re.compile(rb"(?m)^" + _COMMON_HEADER_NAME)
_MBOX_SEPARATOR_PATTERN = re.compile(rb"(?m)^From .*\n(?=(?:%s)*?%s)" % (_HEADER, _COMMON_HEADER_NAME))
_INLINE_TAGS = frozenset({"a", "b", "i", "u", "em", "strong", "span", "font"})
# As in a browser, unclosed markup extends to the end of the input. This takes linear time, unlike html.parser.
_MARKUP_PATTERN = re.compile(
    r"""<!--.*?(?:-->|\Z) | <(script|style)\b.*?(?:</\1|\Z)[^>]*+>?
      | </?([a-z]\w*+)(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>? | <[!?][^>]*+>?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


def extract_html_text(document: str) -> str:
    def replace_markup(markup: re.Match[str]) -> str:
        return "" if markup[2] is None or markup[2].lower() in _INLINE_TAGS else " "

    return " ".join(html.unescape(_MARKUP_PATTERN.sub(replace_markup, document)).split())


def is_mail(content: bytes) -> bool:
    headers = _HEADER_BLOCK_PATTERN.match(content[:20_000])
    return headers is not None and len(_COMMON_HEADER_PATTERN.findall(headers[1])) >= 2


def split_mbox(content: bytes) -> list[bytes]:
    """Return the messages of an mbox, or `[content]` if it is a single message."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    return _MBOX_SEPARATOR_PATTERN.split(content)[1:] if _MBOX_SEPARATOR_PATTERN.match(content) else [content]


def _decode_content(content: bytes | str, charset: str | None) -> str:
    if isinstance(content, str):
        return content
    # As with WHATWG labels, a declared charset means its superset. "us-ascii" is often only a default.
    encoding = webencodings.lookup(charset) if charset not in (None, "us-ascii") else None
    if encoding is None or encoding.name == "replacement":
        return content.decode(detect_encoding(content), "replace")
    return encoding.codec_info.decode(content, "replace")[0]


def _iter_body_texts(part: Message) -> Iterator[str]:
    if part.get_content_disposition() == "attachment":
        return
    payload = part.get_payload(decode=not part.is_multipart())  # type: ignore[call-overload]
    if isinstance(payload, list):
        texts = ("\n".join(_iter_body_texts(subpart)) for subpart in payload)
        # The parts of multipart/alternative have the same content, so use the first that is not blank.
        yield from [next(filter(str.strip, texts), "")] if part.get_content_subtype() == "alternative" else texts
    elif part.get_content_maintype() in ("text", "multipart") and payload:
        text = _decode_content(payload, part.get_content_charset())
        yield extract_html_text(text) if part.get_content_subtype() == "html" else text


def extract_mail_text(content: bytes) -> str:
    """Return the subject and the body, without attachments."""
    try:
        message = message_from_bytes(content)
        try:
            subject = "".join(_decode_content(*fragment) for fragment in decode_header(message.get("subject", "")))
        except HeaderParseError:
            subject = str(message["subject"])
        return "\n".join([subject, *_iter_body_texts(message)]).strip()
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"the mail cannot be read ({error})") from error
