"""The one list of places that no tool may see, even inside the workspace."""

from pathlib import Path

from engine.home import Home

CREDENTIALS = (
    ".aws",
    ".azure",
    ".cache/huggingface/stored_tokens",
    ".cache/huggingface/token",
    ".cargo/credentials.toml",
    ".claude",
    ".codex",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/google-chrome",
    ".config/op",
    ".config/rclone",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".local/share/python_keyring",
    ".mozilla",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d",
    ".vault-token",
    "Library/Keychains",
)


def protected_paths(home: Home) -> tuple[Path, ...]:
    """Credential stores and our own state, each by its name and by where a link there leads."""
    user = Path.home().resolve()
    usual = Home.platform()
    places = [user / name for name in CREDENTIALS]
    places += [home.config_dir, home.data_dir, home.config, usual.config_dir, usual.data_dir]
    return tuple(dict.fromkeys([*places, *(place.resolve() for place in places)]))
