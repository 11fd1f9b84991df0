"""Mentions are marked in the text as [1 Orla], where the number names the cluster."""

# ruff: noqa: E501

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from marked import parse, table

from coref_qa.api.rewriting import rewrite
from coref_qa.core.document import Document
from coref_qa.languages.english.mentions import mention_type


def resolved_text(document):
    return rewrite(document).text


def check(row):
    marked, _, ending = row.partition(" => ")
    document = parse(marked)
    resolved = resolved_text(document)
    assert resolved[-len(ending) :] == (ending or document.text)
    assert document.text.startswith(resolved.removesuffix(ending))


@pytest.mark.parametrize(
    "row",
    table("""
    [1 Orla] packed [1 her] bag. Tibor thanked [1 her]. => Orla packed Orla's bag. Tibor thanked Orla.
    [1 Orla] called [2 [1 her] brother]. [2 He] came. => Orla called Orla's brother. Orla's brother came.
    [1 She] rowed home. [1 Her] arms ached.
    [1 Venn Mills] grew. [1 The old [1 mill]] hired.
    Brindle [1 collapsed] in May. [1 The failure] hurt.
    [1 Ilse Dorn (born Ilse Rook, 1961)] paints. [1 She] teaches. => 1961) paints. Ilse Dorn teaches.
    [1 The harbour pilot] quit. [1 Tibor Kask] said [1 he] was tired. => pilot quit. Tibor Kask said Tibor Kask was tired.
    [1 Orla and Tibor] sailed. [1 They] capsized. => Orla and Tibor capsized.
    [1 The kiln] cracked. [1 It]'s old. [2 Orla] hurt [2 herself]. => The kiln is old. Orla hurt herself.
    [1 Orla]  fixed\t[2 the\\nold kiln] .\\n\\n[1 She] sold [2 it]! => Orla  fixed\tthe\\nold kiln .\\n\\nOrla sold the old kiln!
    """),
)
def test_what_is_replaced(row):
    check(row)


@pytest.mark.parametrize(
    "row",
    table("""
    Brindle [1 collapsed] in May. [1 The failure] hurt. [1 It] was sudden. => The failure was sudden.
    Prices [1 rose]. [1 It] hurt.
    Prices will [1 rise]. [1 It] hurts.
    The price [1 rises] in May. [1 It] hurts.
    [1 Fire] the kiln. [1 It] takes a day.
    Brindle [1 gave up]. [1 It] hurt.
    [1 Brindle collapsed in May]. [1 It] hurt.
    [1 The mill was sold]. [1 It] hurt.
    Orla makes [1 tea] and sells [1 it]. => sells tea.
    [1 Every pilot] lost [1 his] way.
    [1 Someone] lost [1 their] hat.
    [1 This] is odd, and [1 it] is old.
    [1 Tibor Kask, the pilot,] left. [1 He] won. => left. Tibor Kask won.
    [1 The pilot who rowed us] left. [1 He] won. => The pilot won.
    [1 The kiln she bought] fell. [1 It] broke. => The kiln broke.
    [1 A kiln built in May] fell. [1 It] broke. => The kiln broke.
    [1 A tall, thin man] came. We fed [1 him]. => We fed the tall, thin man.
    [1 The owner of the mill on the far bank] came. [1 He] ate. => The owner of the mill ate.
    [1 Orla, Tibor (a pilot) and Ilse] sailed. [1 They] won. => Orla, Tibor and Ilse won.
    [1 Orla, who rows, and Tibor] sailed. [1 They] won.
    [1 [2 Orla], Tibor, Ilse] sailed. [1 They] won.
    [1 Orla's] boat sank. [1 She] swam to [1 her] hut. => Orla swam to Orla's hut.
    [1 Dorn's] opened in May. [1 Its] bread is good and [1 it] is cheap. => Dorn's bread is good and Dorn's is cheap.
    [1 The Kiln]\\n\\nOrla fixed [1 the kiln] and sold [1 it]. => sold the kiln.
    [1 The man who lost [1 his] hat] left. [1 He] wept. => The man who lost his hat left. The man wept.
    [1 [2 His] wife] met [2 [1 her] husband].
    [1 Orla] met [2 [1 her] son] and [3 [2 his] dog]. [3 It] barked. => Orla's son and Orla's son's dog. Orla's son's dog barked.
    [1 [2 Her] son] left. We saw [1 him]. => We saw her son.
    """),
)
def test_the_choice_of_phrase(row):
    check(row)


@pytest.mark.parametrize(
    "row",
    table("""
    [1 The kiln] fell. Orla sold [1 it]. => Orla sold the kiln.
    Orla has [1 an oven]. "[1 It] works." => "The oven works."
    [1 Two students] came. We fed [1 them]. => We fed the two students.
    [1 Farmers] came. We fed [1 them]. => We fed farmers.
    [1 Bread] is cheap. We like bread and buy [1 it]. => buy bread.
    [1 Will] came. We fed [1 him]. => We fed Will.
    She reads [1 The Skerry Post] and likes [1 it]. => likes The Skerry Post.
    [1 The US] won. We saw [1 it]. => We saw the US.
    We use [1 eKiln]. [1 It] works. => eKiln works.
    [1 The Venns] left [1 their] mill. The boat is [1 theirs]. => left the Venns' mill. The boat is the Venns'.
    [1 The children] lost [1 their] way. => the children's way.
    [1 James] said the boat was [1 his] => was James's
    [1 Orla] didn’t say it was [1 hers]. => was Orla’s.
    [1 Orla] won. [1 She]’s never been beaten. => Orla has never been beaten.
    [1 Orla] won. [1 She's] sold the kiln. => Orla has sold the kiln.
    [1 The kiln] fell. [1 It]'s made by hand. => The kiln is made by hand.
    [1 The kiln] fell. [1 It]'s cracked. => The kiln's cracked.
    [1 Orla] said [1 she]'d left and [1 she]'d return. => Orla had left and Orla would return.
    [1 Orla] said [1 she]'d come.
    [1 Orla] said [1 she]'ll go, or [1 she]'d've gone. => Orla will go, or Orla would have gone.
    [1 The pilots] say [1 they]'re late and [1 they]'ve lost. => the pilots are late and the pilots have lost.
    [1 The pilot] says [1 they]'re late and [1 they] don't care. => the pilot is late and the pilot doesn't care.
    [1 The pilot] said [1 they] left. => the pilot left.
    [1 The pilot] says [1 they] like rain.
    [1 James] says [1 they] are late.
    [1 The kiln] is old, isn't [1 it]?
    [1 A pilot] keeps [1 his] or [1 her] log.
    Orla has [1 two bowls] and sold [1 them] both.
    "[1 I] lost [1 my] hat, [2 you] know," [1 Orla] told [2 Tibor].
    "[1 My brother] rows," Orla said. Tibor knew [1 him].
    [1 My brother] rows. Tibor knows [1 him]. => knows my brother.
    """),
)
def test_the_result_is_english(row):
    check(row)


@pytest.mark.parametrize(
    "sentence",
    table("""
    We thanked Orla warmly and gave Orla the key.
    We gave Orla flowers.
    We gave Orla's book to Tibor.
    We told Orla's brother.
    We let Orla go.
    We saw Orla last night.
    We liked Orla's last book.
    We took Orla home.
    We painted Orla's home.
    We called Orla back.
    It lay on Orla's back.
    It made Orla happy.
    It was Orla's lovely old boat.
    The man beside Orla laughed.
    It was against Orla's will.
    We like Orla very much.
    We met Orla's family.
    We met Orla's in-laws.
    We heard Orla singing in the rain.
    We liked Orla's singing.
    """),
)
def test_her_as_owner_or_object(sentence):
    check(f"[1 Orla] came. {re.sub('Orla(.s)?(?= |[.])', '[1 her]', sentence)} => {sentence}")


@pytest.mark.parametrize(
    "row",
    table("""
    [1 Anna] took the drug. It made [1 her] dizzy. => made Anna dizzy.
    [1 Anna] won. It made [1 her] president. => made Anna president.
    [1 Anna] won. It made [1 her] blush. => made Anna blush.
    [1 Anna] fell. It left [1 her] breathless. => left Anna breathless.
    [1 Anna] sang. That made [1 her] fortune. => made Anna's fortune.
    [1 Anna] sang. We made [1 her] wedding dress. => made Anna's wedding dress.
    Tibor moved to [1 the U.S.] He likes [1 it]. => He likes the U.S.
    Tibor joined [1 Brindle Inc.] in May. He likes [1 it]. Does Orla like [1 it]? => likes Brindle Inc. Does Orla like Brindle Inc.?
    [1 Unions] said [1 they] would ballot [1 their] members. => Unions said unions would ballot unions' members.
    [1 Charities] lost [1 their] grants. => lost charities' grants.
    [1 Siemens] lost [1 their] grant. => lost Siemens's grant.
    [1 Their daughter Irène] studied. [1 She] won [1 her] own prize. => studied. Irène won Irène's own prize.
    [1 The poet Ilse Dorn] came. [1 She] read. => came. Ilse Dorn read.
    [1 The young Frenchman] came. [1 He] read. => came. The young Frenchman read.
    Halden ([1 the "Supplier"]) shall perform [1 its] duties. => perform the Supplier's duties.
    Halden ([1 the “Supplier”]) shall perform [1 its] duties. => perform the Supplier's duties.
    Halden ([1 the 'Supplier']) shall perform [1 its] duties. => perform the Supplier's duties.
    [1 Tibor] called Orla. [1 They] agreed to meet.
    Tibor called [1 Orla]. [1 They] agreed to meet. We joined [1 them] at [1 their] table.
    [1 Tibor] called [1 Orla]. [1 They] agreed to meet.
    [1 The captain] called the doctor. [1 They] agreed to meet.
    [1 Tibor] said [1 he] would come. [1 They] agreed. => Tibor would come. They agreed.
    [1 Alex] joined in March. [1 They] led our work. => Alex led our work.
    """),
)
def test_faults_seen_in_news_email_and_contracts(row):
    check(row)


def test_given_words_and_speakers():
    sentences = [["My", "kiln", "fell"], ["It", "'s", "old"], ["Sell", "it"]]
    document = Document.from_words(sentences, speakers=["Orla", "Orla", "Tibor"])
    resolved = resolved_text(document.with_clusters([[(0, 2), (3, 4), (7, 8)]]))
    assert resolved == "My kiln fell\nMy kiln is old\nSell it"


def test_mention_types():
    document = parse(
        "[1 She] met [1 old Orla, who rows], [1 the mayor of Skerry] and [1 the US]. [1 Farmers] saw "
        "[1 Orla's boat], [1 Apollo 11] and [1 a Skerry-based firm]. [1 Tibor] hurt [1 himself]."
    )
    found = [mention_type(document, mention) for mention in document.clusters[0]]
    assert " ".join(found) == "pronoun name nominal name nominal nominal name nominal name pronoun"


WORDS = ["Orla", "her", "She", "it", "they", "their", "'s", "The", "a", "kiln", "and", "of", *',()". ']


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=14),
    st.lists(st.tuples(st.integers(0, 13), st.sampled_from([1, 1, 2, 3, 7]), st.integers(0, 2)), min_size=6),
)
def test_any_clusters_leave_the_other_words_in_order(words, mentions):
    owner = {(a % len(words), min(a % len(words) + n, len(words))): k for a, n, k in mentions}
    document = Document.from_words([words]).with_clusters(
        [span for span in owner if owner[span] == k] for k in range(3)
    )
    remaining = iter(resolved_text(document))
    others = [word for word in words if word not in ("her", "She", "it", "they", "their", "'s")]
    assert all(character in remaining for character in "".join(others))


def test_a_long_chain_of_owners_stays_short():
    count = 2_000
    document = Document.from_words([["Orla"], *[["her", "friend"]] * count])
    phrases = [(0, 1), *((2 * n + 1, 2 * n + 3) for n in range(count))]
    resolved = resolved_text(
        document.with_clusters([phrases[n], (2 * n + 1, 2 * n + 2)] for n in range(count))
    )
    assert resolved.splitlines()[:3] == ["Orla", "Orla's friend", "Orla's friend's friend"]
    assert max(map(len, resolved.splitlines())) < 50
