"""The settings that a flag can set for one run, each with the form of its value."""

from engine.config.providers import decision_provider_names

SETTING_FLAGS = {
    "model": "PROVIDER:NAME",
    "judge_model": "PROVIDER:NAME",
    "base_url": "URL",
    "reasoning_effort": "LEVEL",
    "judgment_engine": "llm|jev|cascade",
    "jev_provider": "|".join(["auto", *decision_provider_names()]),
    "reflection": "auto|background|wait|off",
    "review": "changes|always|failures",
    "max_steps": "N",
    "max_cost": "DOLLARS",
    "max_time": "SECONDS",
    "shell_timeout": "SECONDS",
}
