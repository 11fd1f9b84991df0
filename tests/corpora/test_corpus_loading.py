"""Every corpus config, on small documents of our own in the upstream layout."""

import warnings
from dataclasses import replace
from importlib.resources import files

import datasets
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

import coref_qa
from coref_qa import CorefError, CorefWarning, Document, corpora, formats
from coref_qa.cli import main
from coref_qa.corpora.cache import folder

CONFIGS = files("coref_qa.conf") / "corpus"
STORY = Document.from_words([["Orla", "Venn", "won"], ["I", "saw", "her"]], speakers=[None, "Tibor"])
STORY = STORY.with_clusters([[(0, 2), (5, 6)], [(3, 4)]])
ECB = """<Document doc_name="{}.xml">
<token t_id="1" sentence="0">Orla</token>
<token t_id="2" sentence="1">Tibor</token><token t_id="3" sentence="1">met</token>
<token t_id="4" sentence="1">her</token>
<Markables>
<HUMAN_PART_PER m_id="1"><token_anchor t_id="1"/></HUMAN_PART_PER>
<ACTION_OCCURRENCE m_id="2"><token_anchor t_id="3"/></ACTION_OCCURRENCE>
<HUMAN_PART_PER m_id="3"><token_anchor t_id="4"/></HUMAN_PART_PER>
<HUMAN_PART_PER m_id="4" instance_id="HUM1"/>
</Markables><Relations><CROSS_DOC_COREF note="HUM1">
<source m_id="1"/><source m_id="3"/><target m_id="4"/>
</CROSS_DOC_COREF></Relations></Document>"""


def put(path, content=None, format="conll"):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        coref_qa.write([replace(STORY, id=path.stem)], path, format=format)
    else:
        path.write_text(content)
    return str(path)


def litbank(_):
    for name in "abc":
        put(folder("litbank") / f"litbank/coref/conll/{name}_brat.conll")
    for fold, order in enumerate(["abc", "cab"]):
        for split, name in zip(("train", "dev", "test"), order, strict=True):
            lists = folder("litbank") / f"lrec2020-coref/data/litbank_tenfold_splits/{fold}"
            put(lists / f"{split}.ids", f"{name}_brat.tsv\n")
    return {}, ["a_brat", "b_brat", "c_brat"]


def gum(_, layer="dep"):
    names = ["GUM_news_a", "GUM_news_b", "GUM_bio_c"]
    for name in [*names, "GUM_reddit_d"]:
        put(folder("gum") / f"gum/{layer}/{name}.conllu", format="conllu")
    sections = "dev\n  * {1}\n  * GUM_reddit_d", "test\n  * {2}", "test2\n  * GENTLE_e", "train\n  * {0}"
    put(folder("gum") / "gum/splits.md", "\n\n## ".join(["# Splits", *sections]).format(*names))
    return {}, names


def openboek(_):
    names = ["Own", "Couperus_ElineVere Tolstoy_AnnaKarenina", "Multatuli_MaxHavelaar Verne_ReisOmDeWereld"]
    for name in " ".join(names).split():
        put(folder("openboek") / f"openboek/coref/{name}.conll")
    return {}, names


def craft(_):
    root = folder("craft") / "CRAFT"
    phrases = {
        "a": [(0, 8)],
        "b": [(16, 19)],
        "c": [(16, 25)],
        "split": [(0, 3), (20, 25)],
        "nested": [(4, 8)],
    }
    xml = "".join(
        f'<annotation id="{name}"><class id="Noun Phrase"/>'
        + "".join(f'<span start="{start}" end="{end}"/>' for start, end in spans)
        + f'</annotation><vertex id="v{name}" annotation="{name}"/>'
        for name, spans in phrases.items()
    )
    xml += "".join(
        f'<triple subject="x" object="v{n}" property="Coreferring strings"/>' for n in ("a", "b", "split")
    )
    xml += "".join(f'<triple subject="y" object="v{n}" property="APPOS Head"/>' for n in ("c", "nested"))
    for name, split in enumerate(("train", "dev", "test")):
        put(root / f"articles/txt/{name}.txt", "The gene alters its cells.")
        put(root / f"articles/ids/craft-ids-{split}.txt", f"{name}\n")
        put(
            root / f"coreference-annotation/knowtator-2/{name}.xml",
            f"<knowtator-project>{xml}</knowtator-project>",
        )
    return {}, ["0", "1", "2"]


def ecbplus(_):
    root = folder("ecbplus") / "EventStoryLine/ECB+_LREC2014"
    for name in ("1_1ecb", "1_2ecb", "35_1ecb", "36_1ecb"):
        put(root / f"ECB+/{name.partition('_')[0]}/{name}.xml", ECB.format(name))
    rows = "Topic,File,Sentence Number\n1,1ecb,1\n35,1ecb,1\n36,1ecb,0\n36,1ecb,1"
    put(root / "ECBplus_coreference_sentences.csv", rows)
    return {}, ["1_1ecb", "35_1ecb", "36_1ecb"]


def ontonotes(root):
    for split, name in (("train", "a"), ("development", "b"), ("test", "c")):
        put(root / f"v4/data/{split}/data/english/annotations/nw/{name}.v4_gold_conll")
        put(root / f"v4/data/{split}/data/english/annotations/nw/{name}.v4_auto_conll")
        put(root / f"v4/data/{split}/data/chinese/annotations/nw/z.v4_gold_conll")
    return {"path": str(root)}, ["a", "b", "c"]


def corefud(root):
    names = [f"xx_own-corefud-{split}" for split in ("train", "dev", "test")]
    for name in names:
        put(root / f"CorefUD_Own/{name}.conllu", format="conllu")
    return {"path": str(root)}, names


def own_files(root):
    train = [put(root / "a.jsonl", format="jsonl"), put(root / "b.conll")]
    put(root / "dev/c.jsonl", format="e2e")
    return {"train": train, "dev": str(root / "dev")}, ["a b", "c", ""]


LAYOUTS = {
    "litbank": litbank,
    "gum": gum,
    "ontogum": lambda root: gum(root, "coref/ontogum/conllu"),
    "openboek": openboek,
    "craft": craft,
    "ecbplus": ecbplus,
    "ontonotes": ontonotes,
    "corefud": corefud,
    "files": own_files,
}
PARTLY_LABELLED = ("tne", "winogrande", "gicoref", "bug")  # in test_partly_labelled.py


def load(name, **overrides):
    config = OmegaConf.merge(OmegaConf.create((CONFIGS / f"{name}.yaml").read_text()), overrides)
    assert (config.pop("name"), config.pop("singletons") in ("keep", "drop", "auto")) == (name, True)
    with warnings.catch_warnings(action="ignore", category=CorefWarning):
        return instantiate(config)


def ids(corpus):
    return [" ".join(corpus[split]["id"]) for split in ("train", "dev", "test")]


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in CONFIGS.glob("*.yaml")} - {"smoke", "generated", *PARTLY_LABELLED})
)
def test_every_config_gives_three_splits_of_one_schema(name, tmp_path, capfd):
    overrides, expected = LAYOUTS[name](tmp_path / "own")
    corpus = load(name, **overrides)
    assert isinstance(corpus, datasets.DatasetDict)
    assert ids(corpus) == expected
    features = corpora.from_files([], [])["train"].features
    assert all(split.features == features for split in corpus.values())
    assert capfd.readouterr() == ("", "")
    assert not datasets.utils.are_progress_bars_disabled()
    if name not in ("craft", "ecbplus"):  # which have texts and tests of their own
        document = corpora.documents(corpus["dev"])[0]
        language = {"files": None, "openboek": "nl", "corefud": "xx"}.get(name, "en")
        assert replace(document, id="", meta={}) == replace(STORY, language=language)
        layout = {"files": [], "gum": ["conllu"], "ontogum": ["conllu"], "corefud": ["treebank", "conllu"]}
        assert list(document.meta) == layout.get(name, ["conll"])


def test_craft_links_identity_chains_and_counts_what_it_leaves_out():
    craft(None)
    with pytest.warns(CorefWarning, match="left out 3 discontinuous"):
        (document,) = corpora.documents(corpora.craft()["dev"])
    found = [[mention.text for mention in cluster] for cluster in document.clusters]
    assert found == [["The gene", "its"], ["gene"], ["its cells"]]


def test_litbank_folds():
    litbank(None)
    assert ids(corpora.litbank(1)) == ["c_brat", "a_brat", "b_brat"]
    for fold in (10, -1, "first", 1.0):
        with pytest.raises(CorefError, match="from 0 to 9"):
            corpora.litbank(fold)


def test_ecbplus_keeps_validated_sentences_and_links_across_documents():
    ecbplus(None)
    with pytest.warns(CorefWarning, match="skipped 1 texts"):
        corpus = corpora.ecbplus()
    (cut,), (whole,) = corpora.documents(corpus["train"]), corpora.documents(corpus["test"])
    assert (cut.text, cut.spans) == ("Tibor met her", [[(1, 2)], [(2, 3)]])
    assert cut.meta["ecb"]["instances"] == [None, "HUM1"]
    assert cut.meta["ecb"]["tags"] == [["ACTION_OCCURRENCE"], ["HUMAN_PART_PER"]]
    assert whole.spans == [[(0, 1), (3, 4)], [(2, 3)]]


@pytest.mark.parametrize(
    "name", ["litbank", "gum", "ontogum", "openboek", "ecbplus", "gap", "winobias", "wsc", "squad", "quoref"]
)
def test_a_corpus_not_yet_fetched_names_the_command(name):
    with pytest.raises(CorefError, match=f"coref-qa data {name}$"):
        getattr(corpora, name)()


def test_a_second_load_does_not_parse_but_still_warns(monkeypatch):
    gum(None)
    for _ in range(2):
        with pytest.warns(CorefWarning, match="skipped 1 Reddit"):
            assert corpora.gum()["dev"][0]["id"] == "GUM_news_b"
        monkeypatch.delattr(formats, "iter_documents", raising=False)


def test_a_changed_file_or_a_damaged_table_is_parsed_again(cache_folder):
    litbank(None)
    corpora.litbank()
    path = folder("litbank") / "litbank/coref/conll/a_brat.conll"
    path.write_text(path.read_text().replace("won", "lost"))
    assert "lost" in corpora.litbank()["train"][0]["text"]
    for table in [*cache_folder.glob("tables/*.arrow")] or pytest.fail("nothing was cached"):
        table.write_bytes(table.read_bytes()[:100])
    assert "lost" in corpora.litbank()["train"][0]["text"]
    path.unlink()
    with pytest.raises(CorefError, match="lacks a_brat; repair it with: coref-qa data litbank"):
        corpora.litbank()


def test_a_cache_that_cannot_take_tables_still_loads(cache_folder):
    litbank(None)
    (cache_folder / "tables").write_text("not a folder")
    assert ids(corpora.litbank()) == ["a_brat", "b_brat", "c_brat"]


def test_a_held_out_genre_is_scored_and_never_trained_on():
    names = {"train": ["GUM_news_a", "GUM_bio_b"], "dev": ["GUM_news_c", "GUM_bio_d"], "test": ["GUM_news_e"]}
    for name in (name for split in names.values() for name in split):
        put(folder("gum") / f"gum/coref/ontogum/conllu/{name}.conllu", format="conllu")
    sections = ("\n  * ".join([split, *listed]) for split, listed in names.items())
    put(folder("gum") / "gum/splits.md", "\n\n## ".join(["# Splits", *sections]))
    assert ids(load("ontogum", hold_out=["news"])) == ["GUM_bio_b", "GUM_news_a GUM_news_c", "GUM_news_e"]
    assert ids(load("ontogum", leave_out=["news"])) == ["GUM_bio_b", "GUM_news_c GUM_bio_d", "GUM_news_e"]
    for key in ("hold_out", "leave_out"):
        with pytest.raises(CorefError, match="genres from bio, news"):
            corpora.ontogum(**{key: ["opera"]})


def test_ontonotes_as_joined_files(tmp_path):
    part = "#begin document (nw/a); part 00{0}\nnw/a {0} 0 Orla - - - - - Ilse * (0)\n\n#end document\n"
    put(tmp_path / "train.english.v4_gold_conll", part.format(0) + part.format(1))
    put(tmp_path / "dev.english.v4_gold_conll", part.format(2))
    put(tmp_path / "sample.v4_gold_conll")
    with pytest.warns(CorefWarning, match=r"sample\.v4_gold_conll: its path names no split"):
        corpus = corpora.ontonotes(tmp_path)
    assert ids(corpus) == ["nw/a nw/a_1", "nw/a_2", ""]
    assert corpus["dev"][0]["speakers"] == ["Ilse"]


@pytest.mark.parametrize("given", [".", "ontonotes-5.0/data"])
def test_ontonotes_12_is_split_by_its_top_folders_and_tested_on_the_shared_tasks_set(tmp_path, given):
    texts = {"train": "a", "development": "b", "conll-2012-test": "c", "test": "c d"}
    for split, names in texts.items():
        for name in names.split():
            put(
                tmp_path
                / f"ontonotes-5.0/data/{split}/data/english/annotations/wb/dev_09_c2e/{name}.gold_conll"
            )
    with pytest.warns(CorefWarning, match="the shared task's test set; files left out: 2") as caught:
        assert ids(corpora.ontonotes(tmp_path / given)) == ["a", "b", "c"]
    assert len(caught) == 1


def test_ontonotes_12_points_out_texts_without_mentions(tmp_path):
    put(tmp_path / "train/data/a.gold_conll", "#begin document (a); part 000\na 0 0 Rain -\n#end document\n")
    put(tmp_path / "development/data/b.gold_conll")
    with pytest.warns(CorefWarning, match="never annotated.*documents without mentions: 1"):
        corpora.ontonotes(tmp_path)


def test_corefuds_small_splits_stand_in_for_whole_ones(tmp_path):
    for name in ("en-train", "en-minidev", "en-minitest", "nl-minidev", "nl-dev"):
        put(tmp_path / f"{name}.conllu", format="conllu")
    with pytest.warns(CorefWarning, match=r"nl-minidev\.conllu: the whole split is beside it"):
        assert ids(corpora.corefud(tmp_path)) == ["en-train", "en-minidev nl-dev", "en-minitest"]


def test_mistakes_in_the_users_folders(tmp_path):
    ontonotes(tmp_path)
    put(tmp_path / "v12/test/c.v12_gold_conll")
    for call, message in [
        (lambda: corpora.ontonotes(tmp_path), "test holds c twice"),
        (lambda: corpora.ontonotes(tmp_path, "arabic"), "found no arabic .* 'train'"),
        (lambda: corpora.ontonotes(tmp_path, "dutch"), "choose from english"),
        (lambda: corpora.corefud(tmp_path), r"found no \*\.conllu file"),
        (lambda: corpora.corefud(tmp_path / "absent"), "absent: not a folder"),
        (lambda: corpora.from_files(tmp_path / "absent.conll", []), r"absent\.conll"),
        (lambda: corpora.from_files([], None), "dev is None"),
    ]:
        with pytest.raises(CorefError, match=message):
            call()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::coref_qa.CorefWarning")
@pytest.mark.parametrize(
    ("archive", "sizes"),
    [
        ("litbank", {"litbank": [80, 10, 10]}),
        ("gum", {"ontogum": [177, 30, 30]}),
        ("ecbplus", {"ecbplus": [574, 196, 206]}),
        ("craft", {"craft": [60, 7, 30]}),
        ("openboek", {"openboek": [5, 2, 2]}),
        ("tne", {"tne": [3988, 500, 0]}),
        ("pronouns", {"winogrande": [9249, 1152, 0], "gicoref": [69, 18, 0], "bug": [1530, 158, 0]}),
        ("novels", {}),
        ("probes", {"gap": [2000, 454], "winobias": [1584], "wsc": [273, 285]}),
        ("qa", {"quoref": [2418], "squad": [6078]}),
    ],
)
def test_the_real_archives_pass_the_check_and_load(archive, sizes, shared):
    assert main(["data", archive, "--source", str(shared / f"data/{archive}.tar.xz")]) == 0
    assert {name: list(getattr(corpora, name)().num_rows.values()) for name in sizes} == sizes
    if archive == "litbank":
        assert len({id for fold in range(10) for id in corpora.litbank(fold)["test"]["id"]}) == 100
