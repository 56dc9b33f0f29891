"""Every page of the book, opened once from disk on a phone, at both of its widths."""

import json
import re
from pathlib import Path
from urllib.parse import urldefrag, urlsplit
from urllib.request import url2pathname

import pytest
from bs4 import BeautifulSoup

from properlabels.claims import all_claims
from properlabels.report import show

SCRIPTS = Path(__file__).parent / "scripts"
SURVEY = (SCRIPTS / "survey.js").read_text("utf-8")
IN_VIEW = (SCRIPTS / "in_view.js").read_text("utf-8")
LAYOUT = (SCRIPTS / "layout.js").read_text("utf-8")
PHONES = (360, 390)


def local(url):
    return Path(url2pathname(urlsplit(url).path))


@pytest.fixture(scope="module")
def pages(site, window):
    files = [
        site / "index.html",
        *sorted(site.glob("notebooks/*.html")),
        *sorted(site.glob("book/**/*.html")),
        *sorted(site.glob("docs/*.html")),
    ]
    with window(phone=True) as page:
        return {path.relative_to(site).as_posix(): read(page, path) for path in files}


def read(page, path):
    """Arrive at the page's last anchor as a link from elsewhere does, then visit the others."""
    anchors = re.findall(r'<div class="anchor [^>]*id="([^"]+)"', path.read_text("utf-8"))[::-1]
    page.goto(path.as_uri() + (f"#{anchors[0]}" if anchors else ""))
    page.wait_for_selector("html[data-fitted]", state="attached")
    found = {"in_view": {anchor: page.evaluate(IN_VIEW, anchor) for anchor in anchors}}
    for width in reversed(PHONES):
        page.set_viewport_size({"width": width, "height": 740})
        found[width] = page.evaluate(LAYOUT)
    found |= page.evaluate(SURVEY) | {"faults": page.faults.copy()}
    page.faults.clear()
    return found


def collect(pages, pick):
    return {name: picked for name, page in pages.items() if (picked := pick(page))}


def test_no_page_asks_the_network_misses_a_file_or_throws(pages):
    assert collect(pages, lambda page: page["faults"]) == {}


def test_all_maths_is_rendered(pages):
    assert pages["notebooks/primer.html"]["formulas"] > 20
    assert collect(pages, lambda page: page["unrendered"]) == {}
    assert (
        collect(
            pages,
            lambda page: [
                mark for mark in ("$", "\\(", "{cite", "{doc}", "{ref}", "{{") if mark in page["prose"]
            ],
        )
        == {}
    )


@pytest.mark.parametrize("width", PHONES)
def test_no_page_is_wider_than_a_phone(pages, width):
    assert collect(pages, lambda page: page[width]["width"] > width and page[width]["width"]) == {}


@pytest.mark.parametrize("width", PHONES)
def test_no_formula_is_clipped(pages, width):
    assert collect(pages, lambda page: page[width]["clipped"]) == {}


@pytest.mark.parametrize("width", PHONES)
def test_a_wide_table_keeps_its_row_labels_and_shows_that_it_scrolls(pages, width):
    assert pages["notebooks/soft_labels_live.html"][width]["tables"]
    assert collect(pages, lambda page: [t for t in page[width]["tables"] if not all(t.values())]) == {}


def test_each_link_of_the_ledger_and_of_the_index_brings_its_target_into_view(pages, site):
    ledger, index = (
        pages["notebooks/ledger.html"]["ledger"],
        pages["notebooks/soft_labels_live.html"]["numbered"],
    )
    assert len(set(ledger)) >= len(all_claims()) and len(index) > 20

    def arrives(url):
        return pages[local(url).relative_to(site).as_posix()]["in_view"].get(urldefrag(url).fragment)

    assert [url for url in dict.fromkeys(ledger + index) if not arrives(url)] == []


def test_the_bibliography_has_the_labels_of_the_text(pages):
    labels = pages["book/bibliography.html"]["references"]
    assert "[Sugiyama and Uchida, 2025]" in labels.values()

    def differs(citation):
        return (
            citation["text"].replace("\N{NO-BREAK SPACE}", " ")
            not in labels[urldefrag(citation["url"]).fragment]
        )

    assert collect(pages, lambda page: list(filter(differs, page["citations"]))) == {}


def test_the_api_reference_shows_no_boilerplate_or_long_defaults(pages):
    text = pages["book/api.html"]["text"]
    boilerplate = (
        "Fraction(",
        "Return any extra state",
        " object at 0x",
        "qualname",
        "Paper(prefix=",
        "dtype[",
    )
    assert [words for words in boilerplate if words in text] == []
    assert "Type:" not in text  # Sphinx takes what precedes a colon in an attribute's docstring for its type
    assert pages["book/api.html"]["formulas"] > 20


def test_the_whole_manual_is_on_the_site(pages, checkout):
    assert {f"docs/{path.stem}.html" for path in checkout.glob("docs/*.md")} <= set(pages)


def test_every_internal_link_arrives(pages, site):
    def broken(url):
        if not url.startswith("file:"):
            return False
        path, fragment = local(url), urldefrag(url).fragment
        if not path.is_file() or not path.is_relative_to(site):
            return True
        return bool(fragment) and fragment not in pages[path.relative_to(site).as_posix()]["ids"]

    assert collect(pages, lambda page: sorted(filter(broken, set(page["links"])))) == {}


def test_every_image_is_drawn_and_described(pages):
    assert pages["notebooks/primer.html"]["images"]
    poor = collect(pages, lambda page: [i for i in page["images"] if not i["drawn"] or " " not in i["alt"]])
    assert poor == {}


def test_every_figure_can_be_downloaded(pages):
    def lacking(page):
        return [image["alt"] for image in page["images"] if image["url"] not in page["downloads"]]

    assert collect(pages, lacking) == {}


@pytest.mark.parametrize("width", PHONES)
def test_no_code_runs_off_the_screen(pages, width):
    assert collect(pages, lambda page: page[width]["code"]) == {}


@pytest.mark.parametrize("width", PHONES)
def test_no_line_breaks_inside_a_flag_or_a_short_name(pages, width):
    assert collect(pages, lambda page: page[width]["split"]) == {}


def test_wrapped_code_is_copied_as_it_was_written(site, window):
    path = site / "notebooks" / "primer.html"
    written = [
        pre.text
        for pre in BeautifulSoup(path.read_text("utf-8"), "html.parser").select(
            ":not(details) > .cell_input pre"
        )
    ]
    with window(phone=True) as page:
        page.goto(path.as_uri())
        page.wait_for_selector(".copybtn", state="attached")
        page.evaluate("addEventListener('copy', () => (window.copied = document.activeElement.value))")
        page.locator(".cell_input .copybtn:visible").last.click()
        assert page.evaluate("window.copied").strip() == written[-1].strip()


def test_a_dark_page_prints_light_and_stays_dark(site, window):
    with window() as page:
        page.emulate_media(color_scheme="dark")
        page.goto((site / "index.html").as_uri())
        theme = "document.documentElement.dataset.theme"
        page.evaluate(f"addEventListener('beforeprint', () => (window.printed = {theme}))")
        page.pdf()
        assert page.evaluate(f"[window.printed, {theme}]") == ["light", "dark"]


def test_every_figure_and_table_has_its_notebook_and_command(pages):
    for name, page in pages.items():
        assert len(page["sources"]) == page["shown"], name
        for source in page["sources"]:
            assert local(source["notebook"]).stem == Path(name).stem
            assert source["command"].startswith("properlabels "), name
    shown = pages["notebooks/cmll_findings.html"]["sources"]
    assert json.loads(local(shown[0]["notebook"]).read_text("utf-8"))["cells"]


def test_the_linked_records_are_the_published_ones(pages, site, checkout):
    linked = {local(url) for page in pages.values() for line in page["sources"] for url in line["records"]}
    assert site / "results/multilabel/reduced/voc2007.jsonl" in linked
    for path in linked:
        assert path.read_bytes() == (checkout / path.relative_to(site)).read_bytes()


def test_no_page_shows_a_path_of_this_machine(pages, checkout):
    marks = (f"{checkout}/", "/tmp/", "site-packages")
    assert collect(pages, lambda page: [mark for mark in marks if mark in page["text"]]) == {}


def test_the_ledger_has_every_claim_and_each_has_a_chapter(pages):
    ledger = pages["notebooks/ledger.html"]
    for claim in all_claims():
        assert claim.id in ledger["text"]
        assert show.claim_anchor(claim.id) in pages[f"{claim.chapter}.html"]["ids"]


def test_the_first_page_has_both_verdicts_on_one_screen_and_ends_after_two(site, window):
    with window() as page:
        page.goto((site / "index.html").as_uri())
        cards = page.locator(".papers .sd-card").all()
        assert len(cards) == 2
        for card in cards:
            box = card.bounding_box()
            assert box["y"] + box["height"] <= page.viewport_size["height"]
        assert page.locator("article").bounding_box()["height"] < 2.2 * page.viewport_size["height"]
        cards[1].get_by_role("link", name="main theorem is false").click()
        page.wait_for_url("**/cmll_theory_properness.html#claim-cmll-theorem-1")


def test_no_verdict_is_cut_off_on_a_phone(pages):
    assert 0 < pages["notebooks/ledger.html"]["verdictEdge"] <= 360


def test_a_figure_enlarges_on_a_tap(site, window):
    with window(phone=True) as page:
        page.goto((site / "notebooks" / "primer.html").as_uri())
        figure = page.locator(".cell_output img").first
        figure.tap()
        enlarged = page.get_by_role("dialog", name="Enlarged figure")
        enlarged.locator("img").evaluate("(image) => image.decode()")
        assert enlarged.locator("img").bounding_box()["width"] > 1.25 * figure.bounding_box()["width"]
        enlarged.get_by_role("button", name="Close").tap()
        enlarged.wait_for(state="detached")


def test_back_closes_an_enlarged_figure_and_stays_on_the_page(site, window):
    with window(phone=True) as page:
        page.goto((site / "index.html").as_uri())
        page.goto(address := (site / "notebooks" / "primer.html").as_uri())
        page.locator(".cell_output img").first.tap()
        page.go_back()
        page.get_by_role("dialog", name="Enlarged figure").wait_for(state="detached")
        assert page.url == address


def test_the_contents_drawer_closes_on_the_chosen_section(site, window):
    with window(phone=True) as page:
        page.goto((site / "notebooks" / "soft_labels_findings.html").as_uri())
        page.locator("button.secondary-toggle:visible").tap()
        page.locator("dialog[open]").get_by_role("link", name="Why it helps").tap()
        page.locator("dialog[open]").wait_for(state="detached")
        page.wait_for_function(
            "Math.abs(document.getElementById('why-it-helps').getBoundingClientRect().top) < 200"
        )


def test_a_long_table_keeps_its_headings_on_a_phone(site, window):
    with window(phone=True) as page:
        page.goto((site / "notebooks" / "soft_labels_live.html").as_uri() + "#soft-table-13")
        box = page.locator(".table-scroll:has(+ .sources a[download='table-13.csv'])")
        assert box.evaluate("(box) => { box.scrollTop = 10000; return box.scrollTop; }") > 100
        assert abs(box.locator("thead").bounding_box()["y"] - box.bounding_box()["y"]) < 3


def test_a_numbered_figure_is_saved_under_its_number(site):
    page = BeautifulSoup((site / "notebooks" / "soft_labels_live.html").read_text("utf-8"), "html.parser")
    names = {link["download"] for link in page.select("a[download$='.png']")}
    assert {f"figure-{number}.png" for number in range(1, 12)} <= names
