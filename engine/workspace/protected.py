"""The one list of places that no tool may see, even inside the workspace."""

from pathlib import Path

from engine.base.home import Home

CREDENTIALS = (
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/stored_tokens",
    ".cache/huggingface/token",
    ".cargo/credentials.toml",
    ".claude",
    ".claude.json",
    ".codex",
    ".config/BraveSoftware",
    ".config/chromium",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/github-copilot",
    ".config/google-chrome",
    ".config/microsoft-edge",
    ".config/op",
    ".config/rclone",
    ".config/sops",
    ".docker",
    ".gem/credentials",
    ".gemini",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/fish/fish_history",
    ".local/share/keyrings",
    ".local/share/opencode",
    ".local/share/python_keyring",
    ".mozilla",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".oci",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".ssh",
    ".terraform.d",
    ".vault-token",
    ".zsh_history",
    "Library/Application Support/BraveSoftware",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Microsoft Edge",
    "Library/Cookies",
    "Library/Keychains",
)


def protected_paths(home: Home) -> tuple[Path, ...]:
    """Credential stores and our own state, each by its name and by where a link there leads."""
    user = Path.home().resolve()
    usual = Home.platform()
    places = [user / name for name in CREDENTIALS]
    places += [home.config_dir, home.data_dir, home.config, usual.config_dir, usual.data_dir]
    return tuple(dict.fromkeys([*places, *(place.resolve() for place in places)]))
