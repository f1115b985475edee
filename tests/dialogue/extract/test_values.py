from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog.text.dates import find_dates, read_date, write_date
from rag_dialog.text.language import fold
from rag_dialog.text.numbers import find_numbers, find_phones
from rag_dialog.text.times import find_times

WEDNESDAY = date(2025, 3, 5)
DAYS = st.dates(date(2000, 1, 1), date(2090, 1, 1))


def values(spans):
    return [span.value for span in spans]


@pytest.mark.parametrize(
    ("day", "wordings"),
    [
        ("2025-03-05", "today|tonight|Wednesday|this Wednesday|今天|今晚|这周三|5号"),
        ("2025-03-06", "tomorrow|Thursday|the 6th|on the sixth|明天下午|星期四|３月６日"),
        ("2025-03-07", "the day after tomorrow|in two days|Friday the 7th|后天上午|两天后"),
        ("2025-03-10", "Monday|next Monday|on Mon|Monday next week|周一|下周一|下个礼拜一"),
        ("2025-03-12", "next Wednesday|in a week|a week from today|下周三|3/12 可以吗"),
        ("2025-03-23", "23/3|3/23|23.3.2025|March twenty-third|下下周日|三月二十三号"),
        ("2025-04-02", "the 2nd|2nd of next month|April 2|2 Apr.|下个月2号|2025-4-2"),
        ("2025-05-05", "May 5|the 5th of May|5/5|5月5"),
        ("2025-12-28", "Dec 28th|12月28号|二〇二五年十二月二十八日"),
        ("2026-01-01", "January 1st|1 January, 2026|New Year’s Day|元旦|明年1月1日"),
        ("2025-03-14", "a week from Friday|the day before 15 March|下周六的前一天|20250314"),
        ("2025-03-31", "end of the month|the last Monday of March|月底"),
        ("2025-03-03", "last Monday|two days ago|前天|这周一"),
    ],
)
def test_dates_are_resolved_against_the_day(day, wordings):
    for wording in wordings.split("|"):
        assert values(find_dates(fold(wording), WEDNESDAY)) == [day], wording


@pytest.mark.parametrize(
    "text",
    [
        *("I may come", "I sat down", "the sun is out", "the 5th floor", "the second one"),
        *("February 30", "3/4", "2月30号", "幸福路8号", "3号楼", "4.5分", "3 may come"),
    ],
)
def test_look_alikes_and_unclear_dates_are_none(text):
    assert find_dates(fold(text), WEDNESDAY) == []


@given(DAYS, DAYS)
def test_a_written_date_is_read_back(day, today):
    for text in (f"{day:%B %d, %Y}", f"{day:%d %b %Y}", f"{day.year}年{day.month}月{day.day}日"):
        assert values(find_dates(fold(text), today)) == [day.isoformat()]
    for layout in ("DD/MM/YYYY", "YYYY年M月D日"):
        assert read_date(write_date(day.isoformat(), layout), layout) == day


@given(DAYS, st.integers(0, 6))
def test_a_weekday_is_the_nearest_ahead_or_behind(today, ahead):
    day = today + timedelta(ahead)
    assert values(find_dates(f"{day:%A}".lower(), today)) == [day.isoformat()]
    behind = day - timedelta(7 if ahead else 0)
    assert values(find_dates(f"{day:%A}".lower(), today, past=True)) == [behind.isoformat()]


@pytest.mark.parametrize(
    ("time", "wordings"),
    [
        (
            "15:30",
            "3:30 pm|3.30PM|15:30|half past three|at 3:30|three thirty pm|下午三点半|15点30分",
        ),
        ("09:00", "9am|nine o'clock|at 9|morning 9|上午9点|早上九点整"),
        ("16:45", "quarter to 5 in the evening|下午四点三刻"),
        ("06:00", "tomorrow morning at 6|06:00|明早六点"),
        ("20:15", "8:15 at night|晚上八点一刻|今晚8点15"),
        ("12:00", "noon|12 pm|中午12点"),
        ("01:00", "1 at night|夜里1点|晚上1点"),
        ("00:30", "12:30 am|凌晨12点半"),
    ],
)
def test_times_of_day(time, wordings):
    for wording in wordings.split("|"):
        assert values(find_times(fold(wording))) == [time], wording


@pytest.mark.parametrize(
    "text", ["at 12 Elm Row", "快一点", "3小时", "25:00", "2 of us, I am sure"]
)
def test_look_alikes_are_no_times(text):
    assert find_times(fold(text)) == []


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *{"twenty-one": "21", "a hundred and five": "105", "1,200": "1200", "2.5": "2.5"}.items(),
        *{"两个半小时": "2.5", "三百五": "350", "一千零五": "1005", "十八岁": "18"}.items(),
        *{"1.5万": "15000", "-3": "-3", "that one for 4": "4", "等一下，三位": "3"}.items(),
        *{"-1.5万": "-15000", "0.57万": "5700", "-2 and a half": "-2.5", "100": "100"}.items(),
    ],
)
def test_numbers(text, number):
    assert values(find_numbers(fold(text))) == [number]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("call (555) 123-4567.", ["5551234567"]),
        ("+44 7700 900123", ["+447700900123"]),
        ("电话幺三八零零幺三八零零零", ["13800138000"]),
        ("１３８ ００１３ ８０００", ["13800138000"]),
        ("2025-03-05 or 12345", []),
    ],
)
def test_phone_numbers(text, found):
    assert values(find_phones(fold(text))) == found


PIECES = "0|12|99|2025|-|/|.|:| |月|号|点|半|十|两|万|周|天后|may|next|monday|pm|past|the|th|İ|²|٣"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=12).map("".join), DAYS)
def test_any_text_gives_spans_within_it(raw, today):
    text = fold(raw)
    assert len(text) == len(raw)
    found = [*find_dates(text, today), *find_times(text, True), *find_numbers(text)]
    assert all(0 <= start < end <= len(text) and value for start, end, value in found)
