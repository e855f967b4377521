"""Text from the web, decoded as a browser would."""

import codecs

import webencodings

# Browsers read these with more characters than Python's codecs of the same names have.
_WIDER_CODECS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}


def decoded(data: bytes, label: str) -> str:
    """A byte-order mark comes before the label, and a missing or unknown label means UTF-8."""
    encoding = webencodings.lookup(label) or webencodings.UTF8
    if encoding.name in _WIDER_CODECS:
        encoding = webencodings.Encoding(encoding.name, codecs.lookup(_WIDER_CODECS[encoding.name]))
    return str(webencodings.decode(data, encoding, errors="replace")[0])
