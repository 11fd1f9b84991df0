"""Using the annotation page in a browser, as an annotator does."""

# The page's clock moves only when a test says so, so that a double press is one however busy the machine is.
STOPPED_CLOCK = "window.now = 0; performance.now = () => window.now"


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")


def press(page, *keys, after=1000):
    for key in keys:
        page.evaluate(f"window.now += {after}")
        page.keyboard.press(key)
        settle(page)


def click(page, target, **options):
    """A button by the start of its label, or any locator."""
    page.evaluate("window.now += 1000")
    (page.locator(f"button:visible:has-text('{target}')") if isinstance(target, str) else target).click(
        **options
    )
    settle(page)


def clusters(page):
    groups = page.locator("#clusters ul:not(.alone)").all()
    return [group.locator("button > span").all_inner_texts() for group in groups]


def chip(page, place):
    return page.locator(f"[data-mention='{','.join(map(str, place))}']")


def word(page, number):
    return page.locator(f"[data-word='{number}']")


def drag(page, first, last):
    """From the middle of one word to the middle of another."""
    start, end = (word(page, number).bounding_box() for number in (first, last))
    page.mouse.move(start["x"] + start["width"] * 0.3, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] * 0.7, end["y"] + end["height"] / 2, steps=2)
    page.mouse.up()
    page.wait_for_selector(f"[data-word='{last}'].selected")


def entities(page):
    """The wordings of the text's mentions, grouped by the numbers that they show."""
    found = {}
    for label, text in page.locator("#text .m:not(.candidate)").evaluate_all(
        "nodes => nodes.map(node => [node.dataset.label, node.textContent])"
    ):
        found.setdefault(label, []).append(text)
    return list(found.values())
