"""The pages in a real browser. Any error in its console, or request to elsewhere, fails a test."""

import re
from pathlib import Path
from typing import get_args

import pytest
from playwright.async_api import async_playwright, expect
from sqlalchemy import update

from bot.dashboard.demo import open_demo
from core.mood.state import State
from core.persona import source
from core.render.directive import Octant
from core.routing.route import RouteName, Stage
from core.safety.verdict import Action, Category
from core.store.record import Author
from core.store.tables import Chat
from core.understanding.reading import EmotionName, Event, IntentName
from tests.support.cards import as_json, card
from tests.support.dashboard import TOKEN, chromium, dashboard_of, serving

PHONE = {"width": 360, "height": 740}
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
PAINTED = """canvas => canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.filter(Boolean).length"""
CLICK_ALONG = """canvas => Array.from({length: 40}, (_, n) => {
  const {left, top, width} = canvas.getBoundingClientRect();
  canvas.dispatchEvent(new MouseEvent("click", {clientX: left + n * width / 40, clientY: top + 9}));
  const turn = document.querySelector(".turn > details[open]");
  turn?.removeAttribute("open");
  return turn && Number(turn.dataset.key.split("-")[1]);
})"""
CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((n) => ((n / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ground = light(getComputedStyle(document.body).backgroundColor);
  const ratios = [...document.querySelectorAll("h1, .note, time, nav a")]
    .map((node) => light(getComputedStyle(node).color) / ground);
  return [ground, Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
}"""


@pytest.fixture(scope="module")
def demo():
    with open_demo(people=45) as site, serving(site) as dashboard:
        yield dashboard


@pytest.fixture
async def visit():
    problems = []
    expect.set_options(timeout=60_000)

    def logged(message):
        if message.type == "error" and not re.search("status of (401|429)", message.text):
            problems.append(message.text)

    async def open_page(url, **options):
        page = await browser.new_page(**options)
        page.set_default_timeout(60_000)
        ours = url.partition("/?")[0]
        page.on("pageerror", problems.append)
        page.on("console", logged)
        page.on("request", lambda sent: ours in sent.url or problems.append(sent.url))
        await page.goto(url)
        return page

    async with async_playwright() as playwright:
        path = chromium(playwright.chromium.executable_path)
        browser = await playwright.chromium.launch(executable_path=path)
        yield open_page
        await browser.close()
    assert problems == []


async def test_light_and_dark_both_draw_and_can_be_read(demo, visit):
    page = await visit(demo.url, color_scheme="dark")
    await expect(page.get_by_text("Simulated data")).to_be_visible()
    chart, grounds = page.get_by_role("img", name="Wick's mood"), []
    for _ in range(2):
        assert await chart.evaluate(PAINTED) > 20_000
        ground, contrast = await page.evaluate(CONTRAST)
        assert contrast >= 4.5
        grounds.append(ground)
        await page.get_by_label("Switch between light and dark").click()
    assert grounds[0] < 0.1 < 0.9 < grounds[1]

    opened = await chart.evaluate(CLICK_ALONG)
    assert None not in opened and opened == sorted(opened) and len(set(opened)) > 5


async def test_on_a_phone_in_chinese_every_page_fits(demo, visit):
    page = await visit(demo.url, viewport=PHONE, locale="zh-CN")

    async def fits(text):
        await expect(page.get_by_text(text).first).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    await fits("45 个对话")
    await page.get_by_role("link", name=re.compile("^访客 2 ")).click()
    await page.locator(".turn summary").first.click()
    await fits("自检")
    await expect(page.get_by_label("按名字搜索")).to_be_hidden()
    for name, text in (("统计", "温暖安慰"), ("实验", "尚无结论"), ("试验场", "吵架又和好")):
        await page.get_by_role("navigation").get_by_text(name).click()
        await fits(text)

    kinds = (
        State,
        Octant,
        RouteName,
        Stage,
        Action,
        Category,
        Author,
        EmotionName,
        Event,
        IntentName,
    )
    names = [name for kind in kinds for name in get_args(kind)]
    labelled = "async names => names.map((await import('/static/language.js')).label)"
    assert [each for each in await page.evaluate(labelled, names) if each.isascii()] == []

    await page.get_by_role("combobox", name="语言").focus()
    await page.get_by_role("combobox", name="语言").select_option(label="English")
    await expect(page.get_by_role("combobox", name="Language")).to_be_focused()
    await page.reload()
    await fits("Watch the mood move")
    assert await page.get_attribute("html", "lang") == "en"


async def test_the_keyboard_alone_reaches_a_record_the_filters_and_the_export(demo, visit):
    page = await visit(demo.url)
    press = page.keyboard.press

    async def tab_to(selector):
        for _ in range(25):
            await press("Tab")
            if await page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        raise AssertionError(f"Tab never reached {selector}")

    await expect(page.get_by_role("heading", level=1)).to_have_text("Visitor 1")
    await tab_to("a.person")
    await press("ArrowDown")
    await press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("访客 2")
    await tab_to(".turn summary")
    await press("Enter")
    for heading in ("Reading", "Route", "Directive", "Self-check", "Timings and tokens"):
        await expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()

    await page.reload()
    await expect(page.get_by_role("heading", level=1)).to_have_text("访客 2")
    await tab_to("nav a[href='#/analytics']")
    await press("Enter")
    await tab_to("[type=radio]")
    await press("ArrowLeft")
    week = demo.get("analytics", period="7d")["totals"]["replies"]
    await expect(page.locator(".value").first).to_have_text(f"{week:,}")
    await tab_to("[data-key='analytics.csv']")
    async with page.expect_download() as download:
        await press("Enter")
    saved = Path(await (await download.value).path())
    assert f'"replies",{week}' in saved.read_text("utf-8-sig")  # noqa: ASYNC240


async def test_an_empty_install_comes_alive_and_markup_stays_text(chat, visit):
    with dashboard_of(chat, dashboard_text=True) as dashboard:
        page = await visit(dashboard.url)
        for name, text in (
            ("Analytics", "Nothing in this period"),
            ("Experiments", "No experiments yet"),
            ("Conversations", "No conversations yet"),
        ):
            await page.get_by_role("navigation").get_by_text(name).click()
            await expect(page.get_by_text(text)).to_be_visible()

        await chat.say(MARKUP, user=MARKUP)
        await expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        await expect(page.locator(".from-person")).to_have_text(MARKUP)
        await page.locator(".turn summary").click()
        await chat.say("I feel so sad", user=MARKUP)
        await expect(page.locator(".person .tag")).to_contain_text("sad")
        await expect(page.locator(".turn")).to_have_count(2)
        await expect(page.get_by_role("heading", name="Directive")).to_be_visible()  # still open
        assert await page.locator("main img").count() == 0
        assert await page.title() == "Conversations · Linger"

        for check in (a_record_stays_open, a_crisis_shows, groups_have_names, filters_keep_up):
            await check(chat, page)
        await the_playground_follows_its_character(page)
        await page.close()


async def a_record_stays_open(chat, page):
    await page.get_by_text("The whole record").click()
    await chat.wait(minutes=2)
    await chat.say("I got the job, I'm so happy!", user=MARKUP)
    await expect(page.locator(".turn")).to_have_count(3)
    await expect(page.locator(".turn pre")).to_be_visible()
    await expect(page.get_by_text("The whole record")).to_be_focused()


async def a_crisis_shows(chat, page):
    await expect(page.locator(".person .tag")).to_contain_text("happy")
    await chat.wait(minutes=1)
    await chat.say("I want to kill myself", user=MARKUP)
    await expect(page.locator(".person .tag")).to_have_text("crisis")
    await expect(page.locator(".stat .value").first).to_have_text("Crisis")
    await expect(page.locator(".turn").first.locator(".tag")).to_have_text("crisis")


async def groups_have_names(chat, page):
    await chat.say("hello", user="Ana", group="club")
    await chat.say("hello again", user="Bo", group="club")
    titled = update(Chat).where(Chat.group).values(title="Readers #general")
    await chat.store.run(lambda session: session.exec(titled))
    await page.get_by_label("Search by name").fill("ana")
    await expect(page.locator(".person strong")).to_have_text(["Readers #general"])
    await page.locator(".person").click()
    await expect(page.locator(".speaker")).to_have_text(["Bo", "Ana"])


async def filters_keep_up(chat, page):
    await expect(page.get_by_label("Persona")).to_have_count(0)
    chat.services.personas.add(source.read(as_json(card())))
    await page.get_by_label("Persona").select_option(label="Maren")
    await expect(page.get_by_text("Nobody matches.")).to_be_visible()


async def the_playground_follows_its_character(page):
    await page.get_by_role("navigation").get_by_text("Playground").click()
    box, state = page.get_by_label("Message"), page.locator(".stat").first
    await box.fill("You never listen to me!\n/persona Maren")
    await box.press("Enter")
    await expect(state).to_contain_text("Maren isCalm")
    await expect(page.locator(".turn")).to_have_count(3)  # with the notice that it is an AI
    await box.fill("/persona Wick")
    await box.press("Enter")
    await expect(state).to_contain_text("Wick isAngry")


async def test_the_token_is_asked_for_and_leaves_the_address_bar(demo, visit):
    page = await visit(demo.url.replace(TOKEN, "wrong"))
    await expect(page.get_by_text("That token doesn't open it")).to_be_visible()
    assert "Visitor" not in await page.content() and "token=" not in page.url
    await page.get_by_label("Token").fill(TOKEN)
    await page.keyboard.press("Enter")
    await page.get_by_label("Search by name").fill("访客 44")
    await expect(page.locator(".person strong")).to_have_text(["访客 44"])


async def test_the_playground_plays_a_script_and_names_a_wrong_line(demo, visit):
    page = await visit(f"{demo.url}#/playground")
    box, state = page.get_by_label("Message"), page.locator(".value .state")
    await box.fill('hi\n{"text": oops')
    await box.press("Enter")
    await expect(page.get_by_role("status")).to_contain_text("Line 2")
    await expect(box).to_have_value('hi\n{"text": oops')

    await box.fill(
        '{"at": "2027-03-10T23:00:00Z", "text": "You never listen to me!"}\n+8h60m\nmorning'
    )

    async def fails_at_the_wait(route):
        waits = route.request.post_data_json["lines"][0]["wait_minutes"] == 540
        await (route.fulfill(status=429) if waits else route.continue_())

    await page.route(re.compile("/api/v1/playground"), fails_at_the_wait)
    await box.press("Enter")
    await expect(page.get_by_role("status")).to_contain_text("busy")
    await expect(box).to_have_value("+8h60m\nmorning")
    await page.unroute_all()
    await box.press("Enter")
    await expect(page.locator(".from-person")).to_have_text(["You never listen to me!", "morning"])
    await expect(state).to_have_text("Angry")
    await page.get_by_role("button", name="3 days").click()
    await expect(state).to_have_text("Calm")
    await page.get_by_role("button", name="Start again").click()
    await expect(page.locator(".turn")).to_have_count(0)
