"""Playing a game, and advice, in a real browser."""

from playwright.sync_api import expect
from serving import PHONE, Table, client_of, press, visit


def test_a_year_from_the_deal_to_the_harvest(browser, server):
    with visit(browser, server.address, **PHONE) as page:

        def tap(*names, then):
            press(page, *names)
            expect(page.get_by_role("heading", name=then)).to_be_visible()

        press(page, "Play a game")
        page.get_by_label("Name 1").fill("<b>Red")
        tap("Deal the cards", then="Winter, year 1")
        press(page, "<b>Red's cards", "Show my cards")
        expect(page.locator(".dealt")).to_have_count(3)
        press(page, "Hide my cards")
        expect(page.locator(".dealt")).to_have_count(1)

        tap("Draw the tokens", then="twig 1 of 3")
        pile = page.get_by_label("The twig pile").inner_text()
        page.reload()
        expect(page.get_by_label("The twig pile")).to_have_text(pile, use_inner_text=True)
        for then in ("twig 2 of 3", "twig 3 of 3", "decoration 1 of 4"):
            tap("<b>Red", then=then)
        tap("Undo", then="twig 3 of 3")
        tap("Redo", then="decoration 1 of 4")
        for number in (2, 3, 4):
            tap("<b>Red", then=f"decoration {number} of 4")
        expect(page.get_by_role("button", name="<b>Red", exact=True)).to_be_disabled()
        tap("Player 2", then="Autumn, year 1")
        expect(page.get_by_label("Acorns", exact=True).locator("li")).to_contain_text(
            ["3 acorns", "2 acorns"]
        )
        press(page, "Buy a piece", "Player 2")
        expect(page.get_by_label("Acorns", exact=True)).to_contain_text("0 acorns")


def test_advice_is_drawn_on_the_photo_and_in_3d(browser, server):
    with client_of(server.address) as client:
        (table := Table(client)).photograph()
    with visit(browser, f"{server.address}#{table.id}/score", **PHONE) as page:
        page.get_by_role("link", name="What would earn more?").press("Enter")
        expect(page.get_by_text("4 acorns would earn 2 more points")).to_be_visible()
        expect(page.get_by_text("will balance")).to_be_visible()
        expect(page.locator(".photo-view [data-piece^=new-]")).to_have_count(2)
        press(page, "3D")
        expect(page.locator(".tree-view .lit[data-piece^=new-]")).to_have_count(2)
