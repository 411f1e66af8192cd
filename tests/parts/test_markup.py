import pytest

from firstread.masking import mask
from firstread.parts.markup import plain_text


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<p>No power.</p><p>No light.</p>", "No power.\n\nNo light."),
        ("<html><style>p{margin:0}</style><p>It won&#8217;t<o:p></o:p>", "It won’t"),
        ('<div dir="ltr">No power.\n</div>\n<div>Ada</div>', "No power.\nAda"),
        ("No power.<div><br></div><div>Ada</div>", "No power.\n\nAda"),
        ("<b>No power</b>", "No power"),
        ('It has <span style="color:red">no power</span><br/>Ada', "It has no power\nAda"),
        ("No power.<p>No light.</p>", "No power.\nNo light."),
        ("No power.<br>No light.<BR />Ada", "No power.\nNo light.\nAda"),
        ("Fish&nbsp;&amp;&nbsp;chips, it&#39;s us", "Fish & chips, it's us"),
        ("&#60;p&#62;No power &#38;amp; no light&#60;/p&#62;", "No power & no light"),
        (
            "<p>Ask <ada@shop.example> for List<String></p>",
            "Ask <ada@shop.example> for List<String>",
        ),
    ],
)
def test_html_becomes_its_words(markup, words):
    assert plain_text(markup) == words


@pytest.mark.parametrize(
    "text",
    [
        "List<String> is refused, and so is Map<a, b>.",
        "Write to Ada <ada@shop.example> or see <https://shop.example/?a=1&copy=2>.",
        "<div> is not drawn when it is empty, which is new since Monday.",
        "Why is <ul><li>a</li></ul> drawn twice?",
        "How do I get <b>bold</b> on a receipt?",
        "A <br> tag is printed as it is. R&D; &copyright;",
        "<script>alert(1)</script>",
        "This fails:\n\n```html\n<p>a&nbsp;b<br></p><p>c</p>\n```",
        "Both `<br>` and `&nbsp;` are printed.",
        "It fails on:\n\n    <p>a<br>b</p>",
        "<!-- Describe it -->\n<p>Hello</p>\n\n### Steps\n\nDraw <p>a</p>",
    ],
)
def test_text_that_only_mentions_html_is_unchanged(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    "gap", ["&nbsp;", "&#160;", "<br>", " <br> ", "</b> <b>", "</td><td>", "[/b] [color=red]"]
)
@pytest.mark.parametrize("around", ["Card {} fails", "<p>Card {}</p>", "See\n```\n{}\n```"])
def test_markup_hides_no_card(gap, around):
    text = around.format(gap.join(["4012", "8888", "8888", "1881"]))
    assert "8888" not in mask(plain_text(text))
