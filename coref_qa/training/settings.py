"""The ``trainer`` config group."""

from dataclasses import dataclass
from typing import Any, Literal

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share, check_settings


@dataclass(frozen=True, kw_only=True)
class TrainerSettings:
    """Each field is explained in ``conf/trainer/default.yaml``."""

    steps: int
    batch_size: int | None
    batch_words: int | None = None
    workers: int | None = None
    min_words: int
    max_words: int
    speaker_dropout: Share
    gender_swap: Share
    encoder_rate: float
    head_rate: float
    warmup: Share
    weight_decay: float
    clip: float
    adapter_rank: int | None
    frozen_layers: int
    precision: str
    gradient_checkpointing: bool
    eval_every: int | None
    save_every: int
    log_every: int
    patience: int | None
    match: Literal["exact", "partial", "head"] = "exact"

    @classmethod
    def of(cls, group: dict[str, Any]) -> "TrainerSettings":
        check_settings(group, cls.__annotations__, prefix="trainer.")
        return cls(**group)

    def __post_init__(self) -> None:
        if not self.clip:
            raise CorefError("trainer.clip must be above 0; inf switches clipping off")
        for name, kind in self.__annotations__.items():
            if (
                kind not in (float, bool, Share)
                and name not in ("frozen_layers", "workers")
                and getattr(self, name) == 0
            ):
                raise CorefError(f"trainer.{name} must be at least 1")
        if self.precision not in ("auto", "fp32", "bf16", "fp16", "int8"):
            raise CorefError(f"trainer.precision={self.precision!r} must be auto, fp32, bf16, fp16 or int8")
        if self.min_words > self.max_words:
            raise CorefError("trainer.min_words must not exceed trainer.max_words")
