from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from engine.base.errors import UsageError
from engine.records.timing import Timing

PARIS = "Europe/Paris"


def at(text, fold=0):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(PARIS), fold=fold).timestamp()


SATURDAY = at("2027-01-02 12:00")


@pytest.mark.parametrize(
    ("typed", "times"),
    [
        ("0 8 * * MON-fri", ["2027-01-04 08:00", "2027-01-05 08:00"]),
        ("0 9 * * SAT-sun", ["2027-01-03 09:00", "2027-01-09 09:00"]),
        ("0 23-3/2 * * *", ["2027-01-02 23:00", "2027-01-03 01:00"]),
        ("@Daily", ["2027-01-03 00:00", "2027-01-04 00:00"]),
        ("Every 90m", ["2027-01-02 13:30", "2027-01-02 15:00"]),
        ("30s", ["2027-01-02 12:00:30", "2027-01-02 12:01"]),
        ("every 2 hours", ["2027-01-02 14:00", "2027-01-02 16:00"]),
        ("hourly", ["2027-01-02 13:00", "2027-01-02 14:00"]),
        ("Every weekday at 8am", ["2027-01-04 08:00", "2027-01-05 08:00"]),
        ("8:30 a.m. on weekdays", ["2027-01-04 08:30", "2027-01-05 08:30"]),
        ("every Tues and Thursday at 17:15", ["2027-01-05 17:15", "2027-01-07 17:15"]),
        ("Mondays at noon", ["2027-01-04 12:00", "2027-01-11 12:00"]),
        ("every Friday to Sunday at midnight", ["2027-01-03 00:00", "2027-01-08 00:00"]),
        ("daily at 9am and 5pm", ["2027-01-02 17:00", "2027-01-03 09:00"]),
        ("every evening at 6:30", ["2027-01-02 18:30", "2027-01-03 18:30"]),
        ("every weekday morning at 7", ["2027-01-04 07:00", "2027-01-05 07:00"]),
        ("every month on the 1st and 15th at 9am", ["2027-01-15 09:00", "2027-02-01 09:00"]),
        ("the last day of each month at 6pm", ["2027-01-31 18:00", "2027-02-28 18:00"]),
        ("first Monday of the month at 8am", ["2027-01-04 08:00", "2027-02-01 08:00"]),
        ("last Sunday of every month at 8am", ["2027-01-31 08:00", "2027-02-28 08:00"]),
        ("on Saturday at 9am", ["2027-01-09 09:00"]),
        ("tomorrow at noon", ["2027-01-03 12:00"]),
        ("in 2 hours", ["2027-01-02 14:00"]),
        ("8:00", ["2027-01-03 08:00"]),
        ("6:30 PM", ["2027-01-02 18:30"]),
        ("Tomorrow at 12am", ["2027-01-03 00:00"]),
        ("2027-02-01T07:00Z", ["2027-02-01 08:00"]),
    ],
)
def test_times_as_people_type_them(typed, times):
    timing = Timing.guess(typed, "europe/paris", SATURDAY)
    assert timing.upcoming(SATURDAY, 2) == [at(time) for time in times]


@pytest.mark.parametrize(
    ("kind", "typed", "cause"),
    [
        ("every", "weekday at 8", "8am or 8pm"),
        ("every", "night at 2", "2am or 2pm"),
        ("every", "day at 9 and 5pm", "9am or 9pm"),
        ("every", "day at 13pm", "not a time of day"),
        ("every", "Monday and Friday", "At what time"),
        ("every", "other Monday at 8am", "not a repeating time"),
        ("every", "day at 8am except Sunday", "not a repeating time"),
        ("every", "day at 8am and 5:30pm", "same minutes"),
        ("cron", "0 25 * * *", "hour field.*25"),
        ("cron", "0 8 30 2 *", "day-of-month field"),
        ("cron", "0 8 * * funday", "day-of-week field.*funday"),
        ("cron", "0 30-2 * * *", "hour field.*30-2"),
        ("cron", "* * * * * *", "5 fields.*not 6"),
        ("every", "0m", "between 1s and 366d"),
        ("every", "15", "not a duration"),
        ("at", "2020-01-01 08:00", "in the past"),
        ("at", "01/02/2030 08:00", "not a time"),
        ("at", "8", "not a time"),
        ("at", "9999-12-31 23:59", "50 years away"),
    ],
)
def test_a_bad_time_is_refused_with_its_cause(kind, typed, cause):
    with pytest.raises(UsageError, match=cause):
        Timing.parse(kind, typed, PARIS, SATURDAY)


def test_a_daily_time_comes_once_on_the_days_when_clocks_change():
    timing = Timing("cron", "30 2 * * *", PARIS)
    assert timing.upcoming(at("2027-03-28 00:00"), 2) == [
        at("2027-03-28 03:00"),
        at("2027-03-29 02:30"),
    ]
    assert timing.upcoming(at("2027-10-31 00:00"), 2) == [
        at("2027-10-31 02:30"),
        at("2027-11-01 02:30"),
    ]
    assert timing.upcoming(at("2027-10-31 02:10", fold=1), 1) == [at("2027-11-01 02:30")]


@pytest.mark.parametrize(
    ("expression", "description"),
    [
        ("0 9 * * fri-mon", "At 09:00 on Monday and Friday through Sunday"),
        ("0 9 * * 0,7", "At 09:00 on Sunday"),
        ("0 9 * * mon-sun", "At 09:00 every day"),
        ("0 9 * * */2", "At 09:00 on Tuesday, Thursday, Saturday and Sunday"),
        ("*/5 * * * *", "Every 5 minutes"),
        ("*/45 * * * *", "At minutes 0 and 45 of every hour"),
        ("*/90 * * * *", "At minute 0 of every hour"),
        ("*/15 9-17 * * 1-5", "Every 15 minutes from 09:00 to 17:45 on Monday through Friday"),
        ("30 9-17 * * *", "At minute 30 of hours 9 through 17 every day"),
        ("0 */5 * * *", "At 00:00, 05:00, 10:00, 15:00 and 20:00 every day"),
        ("0 9 11,21,L * *", "At 09:00 on the 11th, 21st and last day of the month"),
        ("0 9 1-31 * mon", "At 09:00 every day"),
        ("0 9 1-7 * mon", "At 09:00 on the 1st through 7th of the month and also on Monday"),
        ("0 9 1-7 * */7", "At 09:00 on the 1st through 7th of the month if it is Sunday"),
        (
            "0 9 * * 1#2,5L",
            "At 09:00 on the 2nd Monday of the month and the last Friday of the month",
        ),
        ("0 9 1 nov-jan *", "At 09:00 on the 1st of the month, in January, November and December"),
    ],
)
def test_a_description_says_when_a_schedule_really_runs(expression, description):
    assert Timing.parse("cron", expression, PARIS, SATURDAY).description == description
