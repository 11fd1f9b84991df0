"""Making a model from its description: the config groups of a run, or a checkpoint's config."""

from dataclasses import dataclass, field, replace
from typing import Any

from torch import nn

from coref_qa.core.errors import CorefError
from coref_qa.model.conventions import Convention, Cue
from coref_qa.model.encoder import layers_of
from coref_qa.model.encoder.convolutional import ConvolutionalEncoder, no_transformer
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.extractive import ExtractiveReader
from coref_qa.model.readers.query_layer import QueryLayer
from coref_qa.model.readers.rereading import Rereader
from coref_qa.model.storage.parts import class_of, in_full, make, takes, target_of

PARTS = ("encoder", "proposer", "reader", "linker", "traits", "reread")


@dataclass(frozen=True)
class Blueprint:
    """Each part is a class in ``_target_`` and its arguments.

    With an ``adapter_rank``, pretrained weights are frozen and low-rank updates to them are trained.
    The encoder's lowest ``frozen_layers`` are not trained at all, so gradients stop above them.
    For a linker that takes no reader, ``reader`` is emptied. Without ``reread`` there is only a first pass.
    ``conventions`` has the settings of each, if there are several. The first is the one that is predicted.
    """

    encoder: dict[str, Any]
    proposer: dict[str, Any]
    reader: dict[str, Any]
    linker: dict[str, Any]
    singletons: bool
    adapter_rank: int | None = None
    frozen_layers: int = 0
    reread: dict[str, Any] = field(default_factory=dict)
    conventions: dict[str, dict[str, Any]] = field(default_factory=dict)
    decoding: dict[str, Any] = field(default_factory=dict)
    traits: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not takes("linker", self.linker, "reader"):
            object.__setattr__(self, "reader", {})

    def predicting(self, convention: str) -> "Blueprint":
        """The same model with that convention first."""
        if convention not in self.conventions:
            known = f"choose from {', '.join(self.conventions)}" if self.conventions else "it has only one"
            raise CorefError(f"this model has no convention {convention!r}; {known}")
        own = self.conventions[convention]
        linker = self.linker | {key: own[key] for key in own.keys() & {"eagerness"}}
        conventions = {convention: own} | self.conventions
        return replace(self, conventions=conventions, singletons=own["singletons"], linker=linker)

    def in_full(self) -> "Blueprint":
        """Equal for two descriptions of one model, whichever releases wrote them."""
        parts: dict[str, Any] = {group: in_full(group, getattr(self, group)) for group in PARTS}
        return replace(self, **parts)


def build(blueprint: Blueprint) -> CorefModel:
    """A model whose trainable weights are the ones that ``blueprint`` says to train."""
    encoder = _encoder(blueprint)
    proposer = make("proposer", blueprint.proposer, encoder=encoder)
    reader = {}
    if takes("linker", blueprint.linker, "reader"):
        reader["reader"] = make("reader", blueprint.reader, encoder=encoder)
    linker = make("linker", blueprint.linker, encoder=encoder, **reader)
    if encoder.pretrained and encoder.frozen_embeddings:
        encoder.embeddings.requires_grad_(False)
    model = CorefModel(encoder=encoder, proposer=proposer, linker=linker, singletons=blueprint.singletons)
    model.decoding = blueprint.decoding
    if blueprint.traits:
        model.traits = make("traits", blueprint.traits, encoder=encoder)
    if blueprint.conventions:
        model.conventions, model.cue = list(blueprint.conventions), Cue(encoder.hidden)
        for name in model.conventions[1:]:
            own = make("proposer", blueprint.proposer, encoder=encoder)
            model.others[name] = Convention(own, Cue(encoder.hidden))
    frozen = _freeze(encoder.backbone, blueprint.frozen_layers, "trainer")
    for module in pretrained_parts(model) if blueprint.adapter_rank else ():
        _adapt(module, blueprint.adapter_rank, frozen)
    if blueprint.reread:
        model.rereader = _rereader(blueprint.reread)
        if linker.pairwise:
            raise CorefError("rereading mixes softmax scores, and this linker judges each pair alone")
    return model


def _encoder(blueprint: Blueprint) -> Any:
    if class_of("linker", blueprint.linker).needs_transformer:
        return make("encoder", blueprint.encoder)
    for setting in ("adapter_rank", "frozen_layers"):
        if getattr(blueprint, setting):
            raise no_transformer(setting)
    return make("encoder", {**blueprint.encoder, "_target_": target_of(ConvolutionalEncoder)})


def _rereader(description: dict[str, Any]) -> Rereader:
    """With adapters, its answer head is trained too."""
    rereader: Rereader = make("reread", description)
    if rereader.adapter_rank:
        if not isinstance(rereader.reader, ExtractiveReader):
            raise CorefError("only an extractive reader is trained here; others reread as they are")
        body = rereader.reader.transformer.requires_grad_(True).base_model
        _adapt(body, rereader.adapter_rank, _freeze(body, rereader.frozen_layers, "reread"))
    return rereader


def _freeze(backbone: Any, count: int, group: str) -> set[nn.Module]:
    """Freeze the embeddings and the lowest ``count`` layers, and return the modules of those layers."""
    if not count:
        return set()
    stack = layers_of(backbone)
    if count >= len(stack):
        raise CorefError(
            f"{group}.frozen_layers={count} must be below the encoder's {len(stack)} separate layers"
        )
    for part in (backbone.embeddings, stack[:count]):
        part.requires_grad_(False)
    return set(stack[:count].modules())


def _adapt(module: nn.Module, rank: Any, frozen: set[nn.Module]) -> None:
    """Freeze ``module``, and give each linear layer that is not in ``frozen`` a low-rank update."""
    from peft import LoraConfig, inject_adapter_in_model
    from peft.tuners.lora import LoraLayer

    linears = [n for n, part in module.named_modules() if isinstance(part, nn.Linear) and part not in frozen]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=linears), module)
    for layer in module.modules():
        if isinstance(layer, LoraLayer):
            layer.cast_input_dtype_enabled = False  # autocast would only cast it back


def pretrained_parts(model: CorefModel) -> list[nn.Module]:
    """The encoder's transformer, the copies of its layers, and the rereader's transformer."""
    copies = [module for module in model.modules() if isinstance(module, QueryLayer) and module.copied]
    rereader = [model.extractive.transformer.base_model] if model.extractive else []
    return [model.encoder.backbone, *copies, *rereader]


def merge_adapters(model: CorefModel) -> None:
    """Fold each low-rank update into its weight, so that it costs nothing at inference."""
    from peft.tuners.lora import LoraLayer

    for name, layer in list(model.named_modules()):
        vars(layer).pop("peft_config", None)
        if isinstance(layer, LoraLayer):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())
