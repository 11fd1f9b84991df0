"""Making a model from its description: the config groups of a run, or a checkpoint's config."""

from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import Any

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import nn

from coref_qa.errors import CorefError
from coref_qa.model.encoder.convolutional import ConvolutionalEncoder, no_transformer
from coref_qa.model.linkers.features import FeatureLinker
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.query_layer import QueryLayer
from coref_qa.settings import check_types

_PACKAGE = "coref_qa.model."
# Every released path that checkpoints and users' configs may still name, and its class's present home.
_MOVED = {
    "coref_qa.model.listed.GoldProposer": "coref_qa.model.proposers.gold.GoldProposer",
    "coref_qa.model.listed.RuleProposer": "coref_qa.model.proposers.rules.RuleProposer",
    "coref_qa.model.proposer.SpanProposer": "coref_qa.model.proposers.span.SpanProposer",
    "coref_qa.model.static.StaticEncoder": "coref_qa.model.encoder.convolutional.ConvolutionalEncoder",
}


@dataclass(frozen=True)
class Blueprint:
    """Each part is a class in ``_target_`` and its arguments.

    With an ``adapter_rank``, pretrained weights are frozen and low-rank updates to them are trained.
    The encoder's lowest ``frozen_layers`` are not trained at all, so gradients stop above them.
    For a linker that takes no reader, ``reader`` is emptied.
    """

    encoder: dict[str, Any]
    proposer: dict[str, Any]
    reader: dict[str, Any]
    linker: dict[str, Any]
    singletons: bool
    adapter_rank: int | None = None
    frozen_layers: int = 0

    def __post_init__(self) -> None:
        if not takes_reader(self.linker):
            object.__setattr__(self, "reader", {})


def build(blueprint: Blueprint) -> CorefModel:
    """A model whose trainable weights are the ones that ``blueprint`` says to train."""
    encoder = _encoder(blueprint)
    proposer = _part(blueprint.proposer, encoder=encoder)
    reader = {"reader": _part(blueprint.reader, encoder=encoder)} if takes_reader(blueprint.linker) else {}
    linker = _part(blueprint.linker, encoder=encoder, **reader)
    if encoder.pretrained:
        # Most rows would never see a gradient, and updating the table dominates a CPU step.
        encoder.embeddings.requires_grad_(False)
    model = CorefModel(encoder=encoder, proposer=proposer, linker=linker, singletons=blueprint.singletons)
    frozen = _freeze(encoder.backbone, blueprint.frozen_layers)
    if rank := blueprint.adapter_rank:
        for module in pretrained_parts(model):
            linears = [n for n, part in module.named_modules() if isinstance(part, nn.Linear)]
            linears = [name for name in linears if module.get_submodule(name) not in frozen]
            inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=linears), module)
        for layer in model.modules():
            if isinstance(layer, LoraLayer):
                layer.cast_input_dtype_enabled = False  # autocast would only cast it back
    return model


def takes_reader(linker: dict[str, Any]) -> bool:
    return "reader" in signature(_class(linker)).parameters


def _encoder(blueprint: Blueprint) -> Any:
    if _class(blueprint.linker) is not FeatureLinker:
        return _part(blueprint.encoder)
    for setting in ("adapter_rank", "frozen_layers"):
        if getattr(blueprint, setting):
            raise no_transformer(setting)
    return _part(
        {
            **blueprint.encoder,
            "_target_": f"{ConvolutionalEncoder.__module__}.{ConvolutionalEncoder.__name__}",
        }
    )


def _freeze(backbone: Any, count: int) -> set[nn.Module]:
    """Freeze the embeddings and the lowest ``count`` layers, and return the modules of those layers."""
    if not count:
        return set()
    depth = backbone.config.num_hidden_layers
    stacks = [part for part in backbone.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
    if not stacks or count >= depth:
        raise CorefError(f"trainer.frozen_layers={count} must be below the encoder's {depth} separate layers")
    for part in (backbone.embeddings, stacks[0][:count]):
        part.requires_grad_(False)
    return set(stacks[0][:count].modules())


def pretrained_parts(model: CorefModel) -> list[nn.Module]:
    """The encoder's transformer and the copies of its layers."""
    copies = [module for module in model.modules() if isinstance(module, QueryLayer) and module.copied]
    return [model.encoder.backbone, *copies]


def merge_adapters(model: CorefModel) -> None:
    """Fold each low-rank update into its weight, so that it costs nothing at inference."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())


def _class(description: dict[str, Any]) -> type[nn.Module]:
    """A downloaded config can name nothing but our own modules."""
    target = str(description.get("_target_"))
    home, _, name = _MOVED.get(target, target).rpartition(".")
    try:
        kind = getattr(import_module(home), name, None) if target.startswith(_PACKAGE) else None
    except ImportError:
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, nn.Module) and kind.__module__.startswith(_PACKAGE)):
        raise CorefError(f"_target_ is {target!r}, which is not a part of a coref-qa model")
    return kind


def _part(description: dict[str, Any], **parts: nn.Module) -> Any:
    """Like Hydra's ``instantiate``."""
    kind, arguments = _class(description), {k: v for k, v in description.items() if k != "_target_"}
    name = kind.__name__
    try:
        signature(kind).bind(**parts, **arguments)
    except TypeError as error:
        raise CorefError(f"{name}: {error}") from error
    check_types(arguments, kind.__init__.__annotations__, prefix=f"{name}: ")
    return kind(**parts, **arguments)
