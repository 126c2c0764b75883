import json
import os
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data. Tests that need it skip without it, so that none of them downloads anything."""
    folder = os.environ.get("RAILFAULT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RAILFAULT_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def check_page():
    """Checks that a page asks for nothing, has no dead link or raw LaTeX, and uses only letters that fonts have."""
    from matplotlib import font_manager
    from noto_cjk_sans_otc import FONT_PATH

    fonts = [font_manager.get_font(file) for file in (font_manager.findfont("DejaVu Sans"), str(FONT_PATH))]

    def check(path, scripts=False):
        html = path.read_text(encoding="utf-8")
        html = re.sub(r"<script(?: type=[^>]*)?>.*?</script>", "", html, flags=re.S) if scripts else html
        assert not re.search(r"<script|<link|<iframe|url\(|@import|src=\"(?!data:)", html), "an outside request"
        anchors = set(re.findall(r' id="([^"]+)"', html))
        for link in re.findall(r'href="(?!https://)([^"]+)"', html):
            assert link[1:] in anchors if link.startswith("#") else (path.parent / unquote(link)).exists(), link
        prose = unescape(re.sub(r"<(style|pre|code)\b.*?</\1>|<[^>]+>", " ", html, flags=re.S))
        assert not re.findall(r"\$|\\[a-zA-Z]{2,}", prose), "raw LaTeX"
        letters = {c for c in set(unescape(re.sub(r"<math.*?</math>", "", html, flags=re.S))) if not c.isspace()}
        assert not [c for c in letters if c == "\ufffd" or not any(font.get_char_index(ord(c)) for font in fonts)]

    return check


@pytest.fixture(scope="session")
def check_notebook():
    """Checks that an executed notebook shows no error, warning, path of this computer or missing answer."""

    def check(path):
        cells = json.loads(path.read_bytes())["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        assert not [one for one in outputs if one["output_type"] == "error" or one.get("name") == "stderr"], path
        shown = [output.get("text") or output["data"].get("text/plain", "") for output in outputs]
        text = "\n".join("".join(lines) for lines in [*shown, *(cell["source"] for cell in cells)])
        noise = r"(?<![\w.])/(?:home|tmp|usr|root|work|Users)/\S+|\b[A-Z]:\\\w+|\w+Warning|0x[0-9a-f]{8}"
        assert not re.findall(noise, text), path
        assert "The answer appears here" not in text

    return check


@pytest.fixture(autouse=True)
def english():
    """A run made inside a test must not leave the next test in Chinese."""
    from railfault import language

    with language.using("en"):
        yield
