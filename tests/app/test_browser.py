"""The page in real Chromium, against the real server."""

import pytest

pytest_plugins = ["book_fixtures"]

WATER, THANKS = "water", "thank you"
AWKWARD = "<img src=x onerror=alert(1)> شكرا"


@pytest.fixture
def expect(page):
    from playwright.sync_api import expect

    return expect


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).filter(visible=True).first.click()


def spoken(page):
    return [tuple(utterance) for utterance in page.evaluate("spoken")]


def check_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        violations = Axe().run(page).response["violations"]
        serious = [v for v in violations if v["impact"] in ("serious", "critical")]
        assert [(v["id"], [node["html"] for node in v["nodes"]]) for v in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_teach_talk_correct_and_restart(app, page, camera, expect, talker_video):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    camera.show([0.7, WATER, 0.5])
    app.start()
    page.goto(app.link)
    assert app.token not in page.url

    press(page, "Teach a phrase")
    page.get_by_label("A phrase to teach").fill(AWKWARD)
    press(page, "Teach it")
    expect(page.locator("#lesson-phrase")).to_have_text(AWKWARD)
    page.locator("#files").set_input_files([talker_video(THANKS, seed) for seed in (1, 2, 3)])
    expect(page.locator(".notice")).to_contain_text("Added 3 takes")
    press(page, "Another phrase")
    page.get_by_label("A phrase to teach").fill(WATER)
    page.keyboard.press("Enter")
    expect(page.locator("#lesson-phrase")).to_have_text(WATER)
    page.locator("#files").set_input_files(talker_video(WATER, 1))
    press(page, "Record 2 takes")
    expect(page.locator("#cue")).to_contain_text("ready to use")
    expect(page.locator("#lesson-takes img[src]")).to_have_count(3)

    press(page, "Phrasebook", "link")
    camera.show([1.0, WATER, 4.0], seed=7)
    press(page, "Talk", "link")
    expect(page.locator("#phrase")).to_have_text(WATER)
    press(page, "Pause")
    assert spoken(page)[-1] == (WATER, "Local")

    press(page, "Wrong phrase?")
    check_accessible(page)
    page.locator("#guesses").get_by_role("button", name=AWKWARD).click()
    expect(page.locator(".notice")).to_contain_text("Learned")
    assert spoken(page)[-1] == (AWKWARD, "Local")
    assert page.locator("main img[src=x]").count() == 0

    link = app.link
    app.kill()
    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    page.locator("#board").get_by_role("button", name=WATER).click()
    page.get_by_label("Something else to say").fill("مرحبا")
    page.keyboard.press("Enter")
    assert spoken(page)[-2:] == [(WATER, "Local"), ("مرحبا", "Arabic")]
    app.start()
    assert app.link == link
    expect(page.locator("#link-trouble")).to_be_hidden()
    page.reload()
    press(page, "Phrasebook", "link")
    expect(page.locator("#phrases .about .note")).to_have_text(["4 takes", "3 takes"])
    expect(page.locator("#backups")).to_contain_text("2 phrases, 7 takes")
    assert all(url.startswith((app.address, "data:", "blob:")) for url in requested)
    assert app.token not in app.log.read_text()


def test_looking_after_the_book(app, page, expect, book, wav):
    page.set_viewport_size({"width": 768, "height": 1024})
    app.start()
    page.goto(app.link)
    press(page, "Phrasebook", "link")
    press(page, f"Rename {THANKS}")
    page.get_by_label("New text").fill("thanks")
    page.keyboard.press("Enter")
    press(page, "Remove thanks")
    press(page, "Remove")
    expect(page.locator("#phrases .name")).to_have_text([WATER])
    check_accessible(page)
    page.locator("#backups button").last.click()
    press(page, "Restore")
    expect(page.locator("#phrases .name")).to_have_text([WATER, THANKS])
    page.locator("#days input").uncheck()
    expect(page.locator(".strength")).to_have_text(["Button only"] * 2)
    assert [take.active for take in book.takes()] == [False] * 6

    press(page, f"Teach {WATER}")
    press(page, "Replay take 1")
    expect(page.get_by_role("img", name="The take, playing")).to_be_visible()
    page.keyboard.press("Escape")
    for left in (2, 1):
        press(page, "Delete take 1")
        expect(page.locator("#lesson-takes .take")).to_have_count(left)
    expect(page.get_by_role("button", name="Undo")).to_have_count(2)
    press(page, "Undo")
    expect(page.get_by_role("button", name="Undo")).to_have_count(1)
    expect(page.locator("#lesson-takes .take")).to_have_count(2)
    assert book.backups.list()[-1].n_takes == 6
    press(page, "Erase from backups too")
    expect(page.locator(".notice")).to_contain_text(["in no backup"])
    assert book.backups.list()[-1].n_takes == 5
    press(page, "Record my voice")
    expect(page.locator("#record-voice")).to_have_text("Stop recording")
    check_accessible(page)
    press(page, "Stop recording")
    with page.expect_response("**/api/voice?*"):
        press(page, "Play")
    assert book.voice(WATER).startswith(b"RIFF") and spoken(page) == []
    recorded = book.voice(WATER)
    page.locator("#voice-file").set_input_files({"name": "old.wav", "mimeType": "audio/wav", "buffer": wav()})
    with page.expect_response(lambda response: response.request.method == "POST"):
        press(page, "Replace")
    assert book.voice(WATER) not in (recorded, None)
    press(page, "Settings")
    check_accessible(page)


def test_a_switch_a_wake_phrase_and_the_check_up(app, page, camera, expect, book):
    book.set_wake_phrase(THANKS)
    camera.show([0.8, WATER, 1.0, THANKS, 1.0, WATER, 3.0], seed=7)
    app.start()
    page.goto(app.link)
    expect(page.locator("#listening")).to_contain_text("Resting")
    expect(page.locator("#phrase")).to_have_text(WATER)
    press(page, "Pause")
    assert spoken(page) == [(WATER, "Local")]

    camera.show([2.0, THANKS, 3.0], seed=7)
    press(page, "Settings")
    page.get_by_label("Starting a phrase").select_option("by-key")
    press(page, "Done")
    press(page, "Resume")
    expect(page.locator("#listening")).to_contain_text("space bar")
    page.keyboard.press("Space")
    expect(page.locator("#phrase")).to_have_text(THANKS)

    # Thanks is mouthed whatever is asked for, so only water fails.
    press(page, "Settings")
    page.get_by_label("Starting a phrase").select_option("hands-free")
    press(page, "Done")
    press(page, "Phrasebook", "link")
    camera.show([0.6, THANKS, 0.5], seed=7)
    press(page, "Two-minute check-up")
    expect(page.locator("#lesson-progress")).to_have_text("Teaching again: phrase 1 of 1")
    expect(page.locator("#lesson-phrase")).to_have_text(WATER)


def test_when_not_sure_it_is_silent_and_the_keyboard_can_choose(app, page, camera, expect, book, talker_take):
    for phrase in ("I am cold", "help me up"):
        book.teach(talker_take(phrase, 1), phrase)
    camera.show([1.0, "open the window", 6.0])
    app.start()
    page.goto(app.link)
    expect(page.locator("#phrase")).to_have_text("Not sure")
    expect(page.locator("#guesses button")).to_have_count(3)
    assert spoken(page) == []
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.locator("#guesses button:focus").count():
            break
    chosen = page.locator("#guesses button:focus").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("Learned")
    assert spoken(page) == [(chosen, "Local")] and book.takes()[8].label == chosen
    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.locator(".notice")).to_have_text(["Undone.Close"])
    assert len(book.takes()) == 8


def test_each_trouble_is_named(app, page, camera, expect):
    app.start()
    page.goto(app.address)
    expect(page.get_by_role("alert")).to_contain_text("locked")
    camera.show([0.5], offset=(2, 0))
    page.goto(app.link)
    expect(page.locator("#sight")).to_contain_text("No face")
    page.evaluate("setVoices([['Network', 'en-US', false]])")
    page.get_by_label("Something else to say").fill("private")
    press(page, "Speak")
    assert spoken(page) == []

    for failure, words in {"NotFoundError": "No camera", "NotAllowedError": "blocked"}.items():
        press(page, "Pause")
        refuse = "name => { navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', name)) }"  # noqa: E501
        page.evaluate(refuse, failure)
        press(page, "Resume")
        expect(page.locator("#sight")).to_contain_text(words)
    expect(page.locator("#voice-trouble")).to_contain_text("no voice of its own")

    page.context.new_page().goto(app.address)
    expect(page.get_by_role("alert")).to_contain_text("another tab")
