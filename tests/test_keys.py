import keyring
import pytest
from keyring.backend import KeyringBackend

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.config.keys import Keys

KEY = "sk-entered-0123456789"


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.passwords = {}
        self.locked = False
        self.reads = 0

    def get_password(self, service, username):
        self.reads += 1
        if self.locked:
            raise keyring.errors.KeyringLocked
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        if self.locked:
            raise keyring.errors.KeyringLocked
        self.passwords[service, username] = password


@pytest.fixture
def ring():
    usual, ring = keyring.get_keyring(), MemoryKeyring()
    keyring.set_keyring(ring)
    yield ring
    keyring.set_keyring(usual)


def test_an_entered_key_goes_to_the_keyring_and_not_to_the_file(home, ring):
    assert Keys(home).save("openai", f" {KEY}\n") == "keyring"
    assert Keys(home).get("openai") == KEY
    assert KEY not in (home.data_dir / "keys.json").read_text()


def test_without_a_keyring_the_key_goes_to_a_file_for_its_owner_alone(home):
    assert Keys(home).save("openai", KEY) == "file"
    assert Keys(home).get("openai") == KEY
    assert (home.data_dir / "keys.json").stat().st_mode & 0o777 == 0o600
    assert home.data_dir.stat().st_mode & 0o777 == 0o700


def test_a_key_leaves_the_file_when_its_successor_reaches_the_keyring(home, ring):
    keys = Keys(home)
    ring.locked = True
    keys.save("openai", KEY)
    keys.save("anthropic", "sk-other")
    assert keys.get("openai") == KEY
    ring.locked = False
    keys.save("openai", "sk-newer")
    assert (keys.get("openai"), keys.get("anthropic")) == ("sk-newer", "sk-other")
    assert KEY not in (home.data_dir / "keys.json").read_text()


def test_the_environment_beats_an_entered_key_unless_it_is_blank(home, monkeypatch):
    Keys(home).save("openai", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-variable\n")
    assert Keys(home).get("openai") == "sk-variable"
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    assert Keys(home).get("openai") == KEY


def test_the_keyring_is_not_opened_when_no_key_was_entered(home, ring):
    assert Keys(home).get("typesafe") is None
    assert ring.reads == 0


def test_a_locked_keyring_counts_as_no_key(home, ring):
    Keys(home).save("openai", KEY)
    ring.locked = True
    assert Keys(home).get("openai") is None


def test_two_homes_keep_their_own_keys_in_one_keyring(home, ring, tmp_path):
    Keys(home).save("openai", KEY)
    Keys(Home.at(tmp_path / "other")).save("openai", "sk-other")
    assert Keys(home).get("openai") == KEY


@pytest.mark.parametrize("key", ["sk-secret part", "sk-secret\npart", "sk-secret…"])
def test_a_malformed_key_is_refused_without_being_quoted(home, monkeypatch, key):
    with pytest.raises(UsageError, match="Copy it again") as entered:
        Keys(home).save("openai", key)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(UsageError, match="OPENAI_API_KEY") as in_variable:
        Keys(home).get("openai")
    assert "secret" not in f"{entered.value}{in_variable.value}"
    assert not (home.data_dir / "keys.json").exists()


@pytest.mark.parametrize("content", ["{", "7"])
def test_a_damaged_file_is_named_with_the_remedy(home, content):
    home.data_dir.mkdir()
    (home.data_dir / "keys.json").write_text(content)
    with pytest.raises(UsageError, match=r"keys\.json\. Delete it"):
        Keys(home).get("openai")
