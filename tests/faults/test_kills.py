from checks.kills import PHASES, kill_often
from tests.shell.support import require_mode


def test_after_a_kill_in_any_phase_the_files_and_the_ledger_agree():
    require_mode("copy")
    kills = kill_often(3).kills  # which checks the state after each
    assert all(kills[phase] >= 3 for phase in PHASES)
