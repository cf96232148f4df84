"""GPU variants under their many spellings."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from clustervet.files.toml import shipped_toml
from clustervet.paths import FIXTURES
from clustervet.schema import Typed, load


@dataclass(frozen=True, kw_only=True)
class Gpu:
    id: str
    name: str
    family: str
    vendor: Literal["nvidia", "amd"]
    generation: str
    #: The board's rated maximum, without its share of the host.
    watts: int | None = None
    memory_gb: int | None = None
    #: None for a card that is not sold in either form.
    form: Literal["hgx", "nvl72"] | None = None


@dataclass(frozen=True, kw_only=True)
class _Variant(Typed):
    id: str
    name: str
    watts: int | None = None
    memory_gb: int | None = None
    form: Literal["hgx", "nvl72"] | None = None
    marks: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _Family(Typed):
    name: str
    vendor: Literal["nvidia", "amd"]
    generation: str
    pattern: str
    variants: tuple[_Variant, ...]


@dataclass(frozen=True, kw_only=True)
class _GpuTable(Typed):
    families: tuple[_Family, ...]


@cache
def _families() -> tuple[_Family, ...]:
    path = FIXTURES / "reference" / "gpus.toml"
    data = shipped_toml(path)
    return load(_GpuTable, data, file=path.name).families


def _words(text: str) -> str:
    words = re.sub(r"[^a-z0-9]+", " ", text[:200].casefold())
    words = re.sub(r"(?<=\d)x(?=[a-z]{1,3} ?\d)", "x ", words)
    words = re.sub(r"(sxm|pcie|nvl)", r" \1", words)
    return " ".join(re.sub(r"(nvidia|tesla|geforce|instinct|hgx|dgx)", r" \1 ", words).split())


@lru_cache(maxsize=4096)
def _family(text: str) -> _Family | None:
    words = _words(text)
    named = [family for family in _families() if re.search(rf"\b(?:{family.pattern})\b", words)]
    return named[0] if len(named) == 1 else None


def gpu_family(text: str) -> str | None:
    """The name that variants share: "H100" for the SXM, PCIe and NVL boards."""
    family = _family(text)
    return family.name if family else None


def gpu_generation(text: str) -> str | None:
    """The architecture, such as "Hopper". It is known even where the variant is not."""
    family = _family(text)
    return family.generation if family else None


def gpu_vendor(text: str) -> str | None:
    family = _family(text)
    return family.vendor if family else None


@lru_cache(maxsize=4096)
def gpu_variant(text: str) -> Gpu | None:
    """None if the text names no known GPU, or could mean several, as a bare "H100" does."""
    family = _family(text)
    if family is None:
        return None
    words = _words(text)
    marked = [
        variant
        for variant in family.variants
        if variant.marks and all(re.search(rf"\b(?:{mark})\b", words) for mark in variant.marks)
    ]
    fitting = marked or [variant for variant in family.variants if not variant.marks]
    if len(fitting) != 1:
        return None
    variant = fitting[0]
    return Gpu(
        id=variant.id,
        name=variant.name,
        family=family.name,
        vendor=family.vendor,
        generation=family.generation,
        watts=variant.watts,
        memory_gb=variant.memory_gb,
        form=variant.form,
    )


def gpu_name(gpu_id: str) -> str:
    """The name of a variant's id, or the id where the catalogue lacks it."""
    variants = (variant for family in _families() for variant in family.variants)
    return next((variant.name for variant in variants if variant.id == gpu_id), gpu_id)
