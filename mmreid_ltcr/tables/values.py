"""What a cell means. Two spellings of one name become one, or are refused as unclear."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from decimal import Decimal

#: How people, trackers, pandas and spreadsheets write that a value is not known.
_UNKNOWN = re.compile(
    r'|-1|[-?\u2013\u2014]+|nan|nat|<?n[/.]?a\.?>?|#[a-z/0]+[!?]?|none|null|\\n|unk(nown)?|stranger'
    r'|distractor|un(identified|label+ed|assigned)|not known|\(blank\)|junk'
)
_NUMBER = re.compile(r'[-+]?\d{1,40}([.,]\d{1,40})?(e[-+]\d\d)?')
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ]\d{3})+")
_TRUTH = dict.fromkeys(('1', 'true', 'yes', 'y', 'x', 't', 'wahr', 'vrai'), True)
_TRUTH |= dict.fromkeys(('0', 'false', 'no', 'n', 'f', 'falsch', 'faux', ''), False)


def plain(cell: str) -> str:
    """The spelling that surely means the same: ``07``, ``7.0`` and ``7`` agree, as cases do."""
    text = ''.join(
        c for c in unicodedata.normalize('NFKC', cell) if unicodedata.category(c) != 'Cf'
    )
    text = ' '.join(re.sub(r"""^'|^="(.*)"$""", r'\1', text).replace('\u2212', '-').split())
    if _NUMBER.fullmatch(lower := text.casefold()) and not _GROUPED.fullmatch(text):
        if re.search(r'e\+[1-9]\d', lower):
            raise ValueError(f'a spreadsheet has cut digits off {cell!r}. Save the column as text')
        if (number := Decimal(lower.replace(',', '.'))) == int(number):
            return str(int(number))
    # Mixed case may be a generated id, in which it counts.
    is_word = text.isupper() or text.istitle() or text == text.capitalize()
    return lower if is_word or _UNKNOWN.fullmatch(lower) else text


def is_unknown(cell: str) -> bool:
    return bool(_UNKNOWN.fullmatch(cell.casefold()))


def number(cell: str) -> float:
    """A cell's number, with a decimal point or comma."""
    try:
        return float(cell.lstrip("'").replace(',', '.'))
    except ValueError:
        raise ValueError(f'{cell!r} is no number') from None


def is_junk(cell: str) -> bool:
    """Whether a person is marked as Market-1501's lists mark what must not be scored."""
    return plain(cell) in ('-1', 'junk')


def truth(cell: str, yes: Sequence[str] = (), no: Sequence[str] = ()) -> bool | None:
    """A yes-or-no cell, or ``None`` if it is neither."""
    text = plain(cell).lower()
    return True if text in yes else False if text in no else _TRUTH.get(text)


class Names:
    """The names in one column, each under the first spelling that it was seen in.

    Args:
        what: The column, for messages.
        prefixes: Words that may stand before a number, as in ``cam 3``.
    """

    def __init__(self, what: str, prefixes: Sequence[str] = ()) -> None:
        self._what, self._prefixes = what, {what, 'id', *prefixes}
        self._by_cell: dict[str, str] = {}
        self._by_plain: dict[str, str] = {}
        self._by_likeness: dict[Hashable, str] = {}
        self.respelt = 0  #: How many spellings were taken for an earlier one.

    def __call__(self, cell: str) -> str:
        """The name, or empty text if the cell says that it is unknown."""
        if cell not in self._by_cell:
            self._by_cell[cell] = self._first_spelling(cell)
        return self._by_cell[cell]

    def _first_spelling(self, cell: str) -> str:
        if _UNKNOWN.fullmatch(text := plain(cell)):
            return ''
        if text in self._by_plain:
            self.respelt += 1
            return self._by_plain[text]
        for likeness in self._likenesses(text):
            if (other := self._by_likeness.setdefault(likeness, cell)) != cell:
                raise ValueError(
                    f'{other!r} and {cell!r} may be one {self._what}. Spell them alike if they '
                    'are, and more differently if they are not'
                )
        self._by_plain[text] = cell
        return cell

    def _likenesses(self, text: str) -> list[Hashable]:
        """What a name shares with those that differ only in punctuation, accents or zeros."""
        if _GROUPED.fullmatch(text):  # Thousands, or decimals.
            return [(re.sub(r'\D', '', text),), (re.sub(r'[.,]000$', '', text),)]
        bare = re.sub('[\u0300-\u036f]', '', unicodedata.normalize('NFD', text.casefold()))
        parts = [
            part.lstrip('0') if part.isdigit() else re.sub(r"[\s_.,:;#'/()-]", '', part)
            for part in re.findall(r'^-\d+|\d+|\D+', bare)
        ]
        if len(parts) > 1 and parts[0] in self._prefixes:
            parts = parts[1:]
        return [tuple(parts) if bare[0] != '-' else bare]
