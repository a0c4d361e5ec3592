"""The Debian and Ubuntu packages that Qt needs.

`scripts/dev.py` runs this file before anything is installed, so it must import nothing.
"""

OFFSCREEN_PACKAGES = ("libegl1", "libgl1", "libglib2.0-0", "libdbus-1-3", "libfontconfig1", "libxkbcommon0")
X11_PACKAGES = ("libxcb-cursor0", "libxcb-icccm4", "libxcb-keysyms1", "libxcb-shape0", "libxkbcommon-x11-0")
WINDOW_PACKAGES = (*OFFSCREEN_PACKAGES, *X11_PACKAGES)
# The tests need no display, but their layout assertions need a font.
TEST_PACKAGES = (*OFFSCREEN_PACKAGES, "fonts-dejavu-core")
