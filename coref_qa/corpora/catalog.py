"""Where each public corpus comes from, which of its files are used, and what they must hold."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from coref_qa.corpora import blanks, gender, wikinews
from coref_qa.corpora.probe_files import read_wsc
from coref_qa.corpora.questions import read_questions


@dataclass(frozen=True)
class Upstream:
    """One repository or site.

    Attributes:
        folder: Its folder in the cache.
        urls: Archives or single files.
        files: Patterns below that folder, with `|` between alternatives. Each must match, and the
            content check covers them.
        check: The files' digest. A site that cannot be pinned has a reader that must accept each file.
        extras: Patterns that are kept when present, such as licences and test sets.
    """

    folder: str
    urls: tuple[str, ...]
    files: tuple[str, ...]
    check: str | Callable[[Path], object]
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bundle:
    """What one ``coref-qa data`` command fetches."""

    upstreams: tuple[Upstream, ...]
    credit: str


def _github(
    repository: str,
    commit: str,
    files: tuple[str, ...],
    check: str | Callable[[Path], object],
    extras: tuple[str, ...] = (),
) -> Upstream:
    url = f"https://codeload.github.com/{repository}/tar.gz/{commit}"
    return Upstream(repository.split("/")[1], (url,), files, check, (*extras, "LICENSE*"))


_LITBANK = "dbamman/litbank", "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8"
# Project Gutenberg's numbers. All are in the training split of LitBank's fold 0.
_NOVELS = (
    "33 62 78 84 110 155 171 209 217 367 434 502 543 766 932 974 1206 1260 "
    "1342 2005 2489 2775 2891 4276 5230 41286"
)
_WINOGRANDE = (
    "https://huggingface.co/datasets/allenai/winogrande/resolve/01e74176c63542e6b0bcb004dcdea22d94fb67b5"
)

BUNDLES = {
    "litbank": Bundle(
        (
            _github(
                *_LITBANK,
                ("coref/conll/*.conll",),
                "4191504e1215c1e527642e95faae643a8ae7a94084ae65f0997737235e8871a9",
            ),
            _github(
                "dbamman/lrec2020-coref",
                "e30de53743d36d1ea2c9e7292c69477fa332713c",
                ("data/litbank_tenfold_splits/*/*.ids",),
                "89d0c674098cf57beb3b57de10c5c69486b655c59ce03bd18b47e280d17cd391",
            ),
        ),
        "Bamman, Lewke and Mansoor 2020; CC BY 4.0",
    ),
    "gum": Bundle(
        (
            _github(
                "amir-zeldes/gum",
                "72ce5ac14978a324c2fd18d49484e65292cbe316",
                ("splits.md", "dep/GUM_*.conllu", "coref/ontogum/conllu/GUM_*.conllu"),
                "8eb525d0f15f02f903381b63a006bed9938afb911aa077ef766cacc1af010eee",
            ),
        ),
        "Zeldes 2017; Zhu, Pradhan and Zeldes 2021; annotation CC BY 4.0, "
        "texts as in its LICENSE.txt (several genres are non-commercial)",
    ),
    "ecbplus": Bundle(
        (
            _github(
                "cltl/EventStoryLine",
                "715932bdd4d6c9fbf9b5a248006ab216502eecc3",
                ("ECB+_LREC2014/ECB+/*/*.xml", "ECB+_LREC2014/ECBplus_coreference_sentences.csv"),
                "33be434c945b1e6c49af942a18c626f0774696033309472009fa3203c3d0e67c",
                ("ECB+_LREC2014/*.TXT", "ECB+_LREC2014/README.txt"),
            ),
        ),
        "Cybulska and Vossen 2014; CC BY 3.0",
    ),
    "openboek": Bundle(
        (
            _github(
                "andreasvc/openboek",
                "23f79692e336e073792cdf870341643c71335f4c",
                ("coref/*.conll",),
                "ed3cb294e87899dab52f9592e4b304b3aa9ddfbd18b443cd9e9fb43c3d33f198",
            ),
        ),
        "van Cranenburgh and van Noord 2022; CC BY 4.0",
    ),
    "craft": Bundle(
        (
            _github(
                "UCDenver-ccp/CRAFT",
                "2abe82b8bb8089448b84937d5f61d8c218011322",
                (
                    "articles/txt/*.txt",
                    "articles/ids/craft-ids-*.txt",
                    "coreference-annotation/knowtator-2/*.xml",
                ),
                "0aea2715f0de983223342821d2e24faf99407e1a8d6e385bf34dda36b35550f7",
                ("articles/txt/*.copyright",),
            ),
        ),
        "Cohen et al. 2017; annotation CC BY 3.0, each text as in its .copyright",
    ),
    "tne": Bundle(
        (
            _github(
                "yanaiela/TNE",
                "cf4a605366c29c39270b972c90421e3aeecf425e",
                ("data/train-v1.1.jsonl.gz", "data/dev-v1.1.jsonl.gz"),
                wikinews.records,
            ),
        ),
        "Elazar, Basmov, Goldberg and Tsarfaty 2022; MIT, texts CC BY 2.5",
    ),
    "pronouns": Bundle(
        (
            Upstream(
                "winogrande",
                tuple(f"{_WINOGRANDE}/winogrande_l/{names.split('|')[1]}" for names in blanks.FILES.values()),
                tuple(blanks.FILES.values()),
                blanks.records,
            ),
            _github(
                "TristaCao/into_inclusivecoref",
                "1121bef66c84f28caca0e171caa47873c92a7005",
                ("GICoref/coref.combo.conll",),
                "67615789c0d265fb2323cfac363793a40855b95fd5e56e67416917f6cb43c930",
            ),
            Upstream(
                "BUG",
                ("https://github.com/SLAB-NLP/BUG/raw/HEAD/data.tar.gz",),
                ("gold_BUG.csv",),
                gender.bug_records,
            ),
        ),
        "WinoGrande: Sakaguchi et al. 2020, CC BY; GICoref: Cao and Daumé 2020, BSD; "
        "BUG: Levy, Lazar and Stanovsky 2021, MIT",
    ),
    "novels": Bundle(
        (
            _github(
                *_LITBANK,
                tuple(f"original/{number}_*.txt" for number in _NOVELS.split()),
                "e7e844510f6ded445d6ed9ffb4ba2a4fc1f0bb5996cbc1647ca99d81a55fc3f4",
            ),
        ),
        "Project Gutenberg, by way of LitBank; out of copyright",
    ),
    "probes": Bundle(
        (
            _github(
                "uclanlp/corefBias",
                "0bce984dd081bbc10b0622f326727a024c607895",
                ("WinoBias/wino/data/*_stereotyped_type?.txt.dev",),
                "8dbf9901aaa4b347497860656d43f91a0487047e25e8a5e3d5d9f5de5e8d7fef",
                (
                    "WinoBias/wino/data/*_stereotyped_type?.txt.test",
                    "WinoBias/wino/data/*_occupations.txt",
                    "WinoBias/wino/data/conll_format/*_conll",
                ),
            ),
            _github(
                "google-research-datasets/gap-coreference",
                "83135f26025cdd705c04f77e940d0c9201116b80",
                ("gap-development.tsv", "gap-validation.tsv"),
                "5a6b4114dbb23d082dc5118dcc47f7074a1b61bc3c03eecd74c90deeb35a8ff6",
                ("gap-test.tsv",),
            ),
            Upstream(
                "wsc",
                ("https://cs.nyu.edu/~davise/papers/WinogradSchemas/WSCollection.xml",),
                ("WSCollection.xml",),
                read_wsc,
            ),
        ),
        "WinoBias: Zhao et al. 2018, MIT; GAP: Webster et al. 2018, Apache 2.0; "
        "Winograd schemas: Levesque, Davis and Morgenstern, CC BY 4.0",
    ),
    "qa": Bundle(
        (
            Upstream(
                "quoref",
                (
                    "https://quoref-dataset.s3-us-west-2.amazonaws.com"
                    "/train_and_dev/quoref-train-dev-v0.1.zip",
                ),
                ("quoref-dev-v0.1.json",),
                read_questions,
                ("quoref-train-v0.1.json",),
            ),
            Upstream(
                "squad",
                (
                    "https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v2.0.json",
                    "https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v2.0.json",
                ),
                ("dev-v2.0.json|squad2-*dev.json",),
                read_questions,
                ("train-v2.0.json",),
            ),
        ),
        "Quoref: Dasigi et al. 2019, CC BY 4.0; SQuAD 2.0: Rajpurkar et al. 2018, CC BY-SA 4.0",
    ),
}
