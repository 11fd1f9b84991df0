"""The ``trainer`` config group."""

from dataclasses import dataclass

from coref_qa.errors import CorefError


@dataclass(frozen=True, kw_only=True)
class TrainerSettings:
    """Each field is explained in ``conf/trainer/default.yaml``."""

    steps: int
    batch_size: int | None
    min_words: int
    max_words: int
    speaker_dropout: float
    encoder_rate: float
    head_rate: float
    warmup: float
    weight_decay: float
    clip: float
    adapter_rank: int | None
    precision: str
    gradient_checkpointing: bool
    eval_every: int | None
    save_every: int
    log_every: int
    patience: int | None

    def __post_init__(self) -> None:
        for name, kind in self.__annotations__.items():
            value = getattr(self, name)
            if not isinstance(value, float | int if kind is float else kind):
                raise CorefError(
                    f"trainer.{name}={value!r} must be of type {getattr(kind, '__name__', kind)}"
                )
            least = 0 if kind in (float, bool) else 1
            if isinstance(value, float | int) and not value >= least:
                raise CorefError(f"trainer.{name}={value!r} must be at least {least}")
        if self.precision not in ("auto", "fp32", "bf16", "fp16"):
            raise CorefError(f"trainer.precision={self.precision!r} must be auto, fp32, bf16 or fp16")
        if self.min_words > self.max_words:
            raise CorefError("trainer.min_words must not exceed trainer.max_words")
