"""The search page. Sphinx shows snippets only from a server."""

import re
from urllib.parse import quote

import pytest

from properlabels.claims import all_claims
from properlabels.report import show

NUMBERED = re.compile(r"(?:Theorem|Lemma|Corollary|Proposition) ([\w.]+)")


@pytest.fixture(scope="module")
def search(window, server):
    with window(server=server) as page:

        def results(query):
            page.goto(f"{server}search.html?q={quote(query)}")
            page.wait_for_function(
                "document.querySelector('p.search-summary')?.textContent.trim().length > 1"
            )
            return page.locator("#search-results li")

        yield results


def test_a_theorem_comes_first_for_its_name_and_for_its_number(search):
    numbered = [claim for claim in all_claims() if NUMBERED.fullmatch(claim.place)]
    assert len(numbered) > 10
    queries = {claim.place: claim.id for claim in numbered}
    queries |= {"4.6": "soft/theorem-4.6", "b.2": "soft/lemma-b.2", "CMLL theorem 2": "cmll/theorem-2"}
    for query, claim_id in queries.items():
        address = search(query).first.locator("a").get_attribute("href")
        assert address.endswith(f"#{show.claim_anchor(claim_id)}"), query


@pytest.mark.parametrize(
    ("term", "chapter"),
    [
        ("label smoothing", "primer"),
        ("Soft labels", "primer"),
        ("ECE", "primer"),
        ('"label smoothing"', "primer"),
        ("What is an odds ratio?", "cmll_theory_repair"),
        ("odds ratio", "cmll_theory_repair"),
        ("Rademacher complexity", "soft_theory_generalisation"),
    ],
)
def test_a_term_leads_to_the_chapter_that_teaches_it(search, term, chapter):
    assert f"notebooks/{chapter}.html" in search(term).first.locator("a").get_attribute("href")


@pytest.mark.parametrize(
    ("query", "anchor"),
    [("install", "install"), ("how do I cite", "cite-the-book"), ("BibTeX", "cite-the-book")],
)
def test_getting_and_citing_the_code_lead_to_its_page(search, query, anchor):
    assert search(query).first.locator("a").get_attribute("href").endswith(f"book/start.html#{anchor}")


def test_a_name_in_code_leads_to_the_api_reference(search):
    assert "book/api.html" in search("softlabels.top_other").first.locator("a").get_attribute("href")


def test_a_word_finds_its_chapter_and_snippets_hold_no_tex_or_python(search):
    results = search("Hellinger")
    assert "soft_theory_hellinger" in results.first.locator("a").get_attribute("href")
    results.page.wait_for_load_state("networkidle")
    snippets = results.locator("p.context").all_inner_texts()
    assert len(snippets) > 2
    assert [text for text in snippets if re.search(r"\\|\bimport |\w\.\w+\(", text)] == []
