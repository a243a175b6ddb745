import numpy as np
import pytest

from mmreid_ltcr.tables.crops import list_crops
from mmreid_ltcr.tables.times import seconds_of


@pytest.mark.parametrize(
    'cells',
    [
        ('10', '100'),
        ('0,5', '90,5'),
        ('10 s', '1e2'),
        ('1767225600000', '1767225690000'),
        ('0:00:10', '0:01:40'),
        ('11:59:00 AM', '12:00:30 pm'),
        ('2026-03-01 23:59:00', '2026-03-02T00:00:30'),
        ('2026-03-01T10:00:00Z', '2026-03-01T11:01:30+01:00'),
        ('31/01/2026 23:59', '01/02/2026 00:00:30'),
        ('1/31/2026 11:59 PM', '2/1/2026 12:00:30 AM'),
        ('01.02.2026 23:59:00', '02.02.2026 00:00:30'),
        ('1 March 2026 10:00', 'Mar 1, 2026 10:01:30'),
        ('2026:03:01 10:00:00', '2026:03:01 10:01:30'),
        ('20260301105900', '20260301110030'),
    ],
)
def test_times_as_people_write_them_are_ninety_seconds_apart(cells):
    first, unknown, second = seconds_of([cells[0], 'NaN', cells[1]])
    assert second - first == pytest.approx(90)
    assert np.isnan(unknown)


@pytest.mark.parametrize(
    ('cells', 'message'),
    [
        (('01/02/2026 10:00', '02/02/2026 10:00'), 'either number may be the day'),
        (('14:30', '14:31'), 'hours or minutes'),
        (('1,200', '900'), 'thousands or decimals'),
        (('1.76723E+09', '1.76724E+09'), 'cut digits'),
        (('2026-03-01 10:00Z', '2026-03-01 10:00'), 'only some times have a zone'),
        (('2026-03-01 10:00 IST',), 'no clear time'),
        (('12', '2026-03-01 10:00'), 'lacks a date'),
        (('morning',), 'lacks a date'),
        (('46082.604224537', '46095.6049189815'), 'count of days'),
    ],
)
def test_an_ambiguous_time_is_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        seconds_of(cells)


def test_a_date_column_joins_a_time_column(tmp_path):
    rows = 'path,Date,Time\na.jpg,2026-03-01,23:59:00\nb.jpg,2026-03-02,00:00:30\n'
    (tmp_path / 'list.csv').write_text(rows)
    assert np.diff(list_crops(tmp_path / 'list.csv').samples.time) == [90]
