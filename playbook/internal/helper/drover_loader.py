"""A stand-in for Ansible's loader, which leaves YAML and vaults to drover."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import drover_core as core
from drover_link import flatten, link


def trust_all(value: Any, texts: set[str]) -> Any:
    """Mark those strings in value as the author's that are in texts."""
    if isinstance(value, dict):
        return {key: trust_all(member, texts) for key, member in value.items()}
    if isinstance(value, list):
        return [trust_all(member, texts) for member in value]
    return core.trusted(value) if type(value) is str and value in texts else value


class Loader:
    """The methods of Ansible's DataLoader that parse. Its others serve as they are."""

    _get_file_contents: Callable[[str], tuple[bytes, bool]]
    path_dwim: Callable[[str], str]

    def load(self, data: Any, file_name: str | None = None, *_args: object, **_options: object) -> Any:
        text = data.decode() if isinstance(data, bytes) else data
        return self._parse(text, file_name or "<string>", core.is_trusted(text))

    def load_from_file(self, file_name: Any, *_args: object, trusted_as_template: bool = not core.MARKS_TRUST, **_options: object) -> Any:
        path = self.path_dwim(os.fsdecode(file_name))
        return self._parse(self._get_file_contents(path)[0].decode(errors="surrogateescape"), path, trusted_as_template)

    def _parse(self, text: str, path: str, trust: bool) -> Any:
        value, texts = link.ask("parse", text=flatten(text), file=path, trusted=trust)
        return trust_all(value, set(texts)) if trust else value


OwnLoader = core.extend(core.module("ansible.parsing.dataloader").DataLoader, Loader)


def new_loader(basedir: str) -> Any:
    loader = OwnLoader()
    loader.set_basedir(basedir)
    # The passwords stay with drover. Ansible's code only asks whether there are some.
    loader._vault.secrets = [("drover", None)]
    loader._vault.decrypt = lambda data, *_args, **_kwargs: link.ask("decrypt", data=flatten(data))
    return loader
