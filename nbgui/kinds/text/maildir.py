"""The Maildir layout: a directory for each mailbox, with its messages in the subdirectories cur and new."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

_MESSAGE_DIRECTORY_NAMES = ("cur", "new")
_DELIVERY_NAME = re.compile(r"\d{9,}[._]")  # A message's file name starts with its delivery time.
_SERVER_FILE_NAME = re.compile(r"(dovecot|courier|maildir).*|subscriptions")


class MaildirLayout:
    """The Maildirs among a collection's files, found from the paths of its mails."""

    def __init__(self, mail_paths: Collection[PurePosixPath]) -> None:
        self._roots = {
            path.parent.parent
            for path in mail_paths
            if path.parent.name == "cur" or (path.parent.name in ("new", "tmp") and _DELIVERY_NAME.match(path.name))
        }
        self._parent_roots = {root.parent for root in self._roots if root.name.startswith(".")}
        self._mail_paths = mail_paths

    def is_internal_file(self, path: PurePosixPath) -> bool:
        """Return whether `path` is a mail server's index or an unfinished delivery."""
        if not self._roots:
            return False
        if path.parent.parent in self._roots and path.parent.name in (*_MESSAGE_DIRECTORY_NAMES, "tmp"):
            return path.parent.name == "tmp"
        is_in_maildir = not self._roots.isdisjoint(path.parents) or _SERVER_FILE_NAME.fullmatch(path.name)
        return bool(is_in_maildir) and path not in self._mail_paths

    def get_label_path(self, path: PurePosixPath) -> PurePosixPath:
        """Return `path` with its mailbox as its directory. Beside Maildir++'s .Junk and the like, the root is Inbox."""
        if not self._roots or (root := path.parent.parent) not in self._roots:
            return path
        if path.parent.name not in _MESSAGE_DIRECTORY_NAMES:
            return path
        if root in self._parent_roots:
            return root / "Inbox" / path.name
        return root.parent / root.name.removeprefix(".") / path.name
