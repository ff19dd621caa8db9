import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { HOSTILE, PHONE, areInView, eventually, inspect, inspectBoth, launchBrowser, sandbox, shows } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

/** On 5x5 with 3 walls. Player 1 throws a move away, and Player 2 walks home. */
const SMALL_GAME = `[Event "${HOSTILE.replaceAll('"', '\\"')}"]\n[Size "5x5"]\n[Walls "3"]\n[White "<b>Ann</b>"]\n
1. c2 c4 2. b2 {<i>why</i>} (2. c3 c2) c3 3. a2 c2 4. a3 c1 0-1\n`;
const BLUNDERS = "e2 e8 e3 e7 e4 e6 e3 e4h a3h d6 f3 d5 g3 d4";

const isAt = (page, fen) => page.locator(`#surface[data-fen="${fen}"]`).waitFor();
const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();

async function middleOf(page, move) {
  const { x, y, width, height } = await page.locator(`.targets [data-move=${move}]`).evaluate((target) => target.getBoundingClientRect().toJSON());
  // A wall's very centre is that of the one across it too.
  const along = move.endsWith("h") ? [0.15 * width, 0] : move.endsWith("v") ? [0, 0.15 * height] : [0, 0];
  return [x + width / 2 + along[0], y + height / 2 + along[1]];
}

const click = async (page, move) => page.mouse.click(...(await middleOf(page, move)));
const touch = async (page, move) => page.touchscreen.tap(...(await middleOf(page, move)));

async function type(page, moves) {
  await page.getByLabel("Type a move").fill(moves);
  await page.keyboard.press("Enter");
}

function paste(page, text) {
  return page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

async function searches(url) {
  const metrics = await (await fetch(new URL("metrics", url))).text();
  return Number(/^qfarm_board_searches (\S+)/m.exec(metrics)[1]);
}

test("the mouse moves, is told why a wall is refused, and a reload loses nothing", async (t) => {
  const box = sandbox(t, browser);
  const page = await box.visit(await box.board());
  await isAt(page, " /  / e1 e9 / 10 10 / 1");
  assert.equal(await page.locator(".targets .open").count(), 3);
  assert.equal(await page.locator(".with-routes .route").count(), 2);
  await click(page, "e2");
  await isAt(page, " /  / e2 e9 / 10 10 / 2");
  await page.mouse.move(...(await middleOf(page, "e2h")));
  await shows(page, "#say", "e2h: Player 1 needs 1 step more, and Player 2 needs 1 step more.");
  await click(page, "e2h");
  await isAt(page, "e2 /  / e2 e9 / 10 9 / 1");
  await click(page, "e2v");
  await shows(page, "#say", "e2v crosses e2h.");
  await click(page, "e3");
  await shows(page, "#say", "e3 is blocked by the wall e2h.");

  await page.keyboard.press("ArrowLeft");
  await isAt(page, " /  / e2 e9 / 10 10 / 2");
  const [, below] = await middleOf(page, "a1");
  await press(page, "Flip");
  await eventually("the flip", async () => (await middleOf(page, "a1"))[1] < below);
  await click(page, "e8");
  await isAt(page, " /  / e2 e8 / 10 10 / 1");
  await page.waitForURL(/#moves=e2\+e8$/);
  await page.reload();
  await shows(page, ".side-line [aria-current]", "e8");
  await shows(page, ".tree > button", "e2h");
  await shows(page, "#near", "Player 2");

  await page.getByLabel("Notation").selectOption("barricade");
  await shows(page, ".tree > button", "he2");
  await press(page, "New");
  await isAt(page, " /  / e1 e9 / 10 10 / 1");
  await page.goBack();
  await shows(page, ".side-line [aria-current]", "e8");

  await page.goto(page.url().replace(/#.*/, "#moves=e2+e2"));
  await shows(page, "#say", "The address holds no position. Ply 2: e2 is");
});

test("a slow server loses no move", async (t) => {
  const box = sandbox(t, browser);
  const page = await box.visit(await box.board());
  await isAt(page, " /  / e1 e9 / 10 10 / 1");
  let held;
  await page.route("**/board/position", (route) => Promise.resolve(held).then(() => route.continue()));
  async function withoutAnswers(act) {
    let answer;
    held = new Promise((resolve) => {
      answer = resolve;
    });
    await act();
    answer();
  }
  await withoutAnswers(async () => {
    for (const move of ["e2", "e8"]) await click(page, move);
  });
  await isAt(page, " /  / e2 e8 / 10 10 / 1");
  await withoutAnswers(async () => {
    await press(page, "Set up");
    for (const move of ["d1v", "f1v", "a5"]) await click(page, move);
  });
  await isAt(page, " / d1f1 / a5 e8 / 10 10 / 1");
});

test("the keyboard alone moves, in any notation", async (t) => {
  const box = sandbox(t, browser);
  const page = await box.visit(await box.board("--board 5x5 --walls 2 --notation glendenning"));
  await isAt(page, " /  / c1 c5 / 2 2 / 1");
  await page.locator("#surface").focus();
  for (const key of ["ArrowUp", "Enter"]) await page.keyboard.press(key);
  await isAt(page, " /  / c2 c5 / 2 2 / 2");
  for (const key of ["v", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await isAt(page, " / a3 / c2 c5 / 2 1 / 1");
  await type(page, "a2v");
  await shows(page, "#say", "a2v is already on the board");
  await type(page, "c3 c2");
  await isAt(page, " / a3 / c3 c4 / 2 1 / 1");
});

test("a finger moves, and places a wall with a second touch", async (t) => {
  const box = sandbox(t, browser);
  const page = await box.visit(await box.board(), PHONE);
  await isAt(page, " /  / e1 e9 / 10 10 / 1");
  await touch(page, "e2");
  await isAt(page, " /  / e2 e9 / 10 10 / 2");
  await touch(page, "c5v");
  await shows(page, "#say", "Touch it again");
  assert.equal(await page.locator("#surface").getAttribute("data-fen"), " /  / e2 e9 / 10 10 / 2");
  await touch(page, "c5v");
  await isAt(page, " / c5 / e2 e9 / 10 9 / 1");
});

test("the engine's lines are drawn live, and leaving the page stops its search", async (t) => {
  const box = sandbox(t, browser);
  const url = await box.board();
  const page = await box.visit(`${url}#moves=e2+e8+e3+e7+a1h+e6+a3h`);
  await shows(page, "#engine .standing", /Player 2 is (ahead|winning)/);
  await page.locator("#surface .plans g.rank-2").waitFor();
  assert.ok((await page.locator("#bar").evaluate((bar) => Number(bar.style.getPropertyValue("--share")))) < 0.35);
  await inspectBoth(page, "analysis");
  await page.keyboard.press("Home");
  await isAt(page, " /  / e1 e9 / 10 10 / 1");
  await eventually("one search", async () => (await searches(url)) === 1);
  const left = Date.now();
  await page.goto("about:blank");
  await eventually("no search", async () => (await searches(url)) === 0);
  assert.ok(Date.now() - left < 100_000, "it has only run out of time");
});

test("a pasted game is reviewed, tried again at its mistakes, and exported", async (t) => {
  const box = sandbox(t, browser);
  const page = await box.visit(await box.board());
  await page.getByRole("switch").click();
  await paste(page, "e2 e8 e3 e3");
  await shows(page, "#say", "That cannot be opened.");
  await paste(page, BLUNDERS);
  await page.locator("#review .graph").waitFor();

  box.write("game.txt", BLUNDERS);
  const marked = JSON.parse(box.run("review game.txt --json")).games[0].moves.filter(({ mistake }) => mistake);
  const signs = { inaccuracy: "?!", mistake: "?", blunder: "??" };
  assert.deepEqual(await page.locator(".tree > button", { hasText: "?" }).allTextContents(), marked.map(({ move, mistake }) => move + signs[mistake]));
  assert.equal(await page.locator(".turns button").count(), marked.filter(({ turning_point }) => turning_point).length);
  const [first] = marked;
  assert.equal(first.ply, 7);
  await page.locator(".tree > button", { hasText: "e3?" }).click();
  await shows(page, "#say", `Better is ${first.best}`);
  await page.getByRole("switch").click();
  await page.locator(".lines li").first().waitFor();
  await inspectBoth(page, "review");
  await page.setViewportSize(PHONE.viewport);
  await page.evaluate(() => scrollTo(0, 0));
  assert.ok(await areInView(page, "#surface", "#say", "#steps"));

  await press(page, "Try the mistakes again");
  await shows(page, "#mode", "Find a better move for Player 1");
  assert.ok(await page.locator("#engine").isHidden());
  await type(page, "e3");
  await shows(page, "#say", "e3 is the move of the game");
  await type(page, "d4h");
  await shows(page, "#mode", "d4h is not good enough");
  await inspectBoth(page, "practice");
  await type(page, first.best);
  await shows(page, "#mode", "Well found");
  await page.reload();
  await press(page, "Stop");

  await press(page, "Export");
  await inspectBoth(page, "export");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download PGN")]);
  await download.saveAs(box.path("out.pgn"));
  const exported = JSON.parse(box.run("show out.pgn --json"));
  assert.equal(exported.moves.join(" "), BLUNDERS);
  assert.deepEqual(exported.notes.filter(({ moves }) => moves), [{ ply: first.ply, moves: [first.best], notes: [] }]);
  assert.equal(exported.notes.filter(({ mark }) => mark).length, marked.length);
});

test("a file's games keep their side lines, and their text stays text", async (t) => {
  const box = sandbox(t, browser);
  box.write("games.pgn", `${SMALL_GAME}\n[Event "Second"]\n[Size "5x5"]\n[Walls "3"]\n\n1. b1 *\n`);
  const page = await box.visit(await box.board("games.pgn"));
  await isAt(page, " /  / a3 c1 / 3 3 / 1");
  await shows(page, "#near", "<b>Ann</b>");
  await shows(page, ".remark", "<i>why</i>");
  await shows(page, "#games", HOSTILE);
  await page.locator("#review .graph").waitFor();
  await inspectBoth(page, "file");
  await page.getByLabel("The game of the file").selectOption("1");
  await isAt(page, " /  / b1 c5 / 3 3 / 2");
  await type(page, "b5");
  await isAt(page, " /  / b1 b5 / 3 3 / 1");
  await page.waitForURL(/b5$/);
  await page.reload();
  await page.getByLabel("The game of the file").selectOption("0");
  await isAt(page, " /  / a3 c1 / 3 3 / 1");
  await page.getByLabel("The game of the file").selectOption("1");
  await isAt(page, " /  / b1 b5 / 3 3 / 1");

  // As Notepad saves it.
  const bytes = [...Buffer.from(`\ufeff${SMALL_GAME.replaceAll("\n", "\r\n")}`, "utf16le")];
  await page.evaluate((bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "game.pgn"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, bytes);
  await shows(page, "#moves h2", HOSTILE);
  await page.locator(".side-line button", { hasText: "c2" }).click();
  await press(page, "Make it the main line");
  await press(page, "Export");
  await page.locator("#export-dialog[open]").waitFor();
  assert.match(await page.locator("#export-plain").inputValue(), /\nc2 c4 c3 c2$/);
});

test("a game against a level has hints, take-backs and an end", async (t) => {
  const box = sandbox(t, browser);
  const page = await box.visit(await box.board("--board 3x5 --walls 0"));
  await isAt(page, " /  / b1 b5 / 0 0 / 1");
  await press(page, "Play");
  await inspectBoth(page, "play-dialog");
  await page.getByLabel("Level").selectOption("1");
  await page.locator("#play-dialog .primary").click();
  await shows(page, "#mode", "Your move");
  await click(page, "a1");
  await isAt(page, " /  / a1 b4 / 0 0 / 1");
  await page.keyboard.press("Home");
  await shows(page, "#mode", "Your move");
  await isAt(page, " /  / b1 b5 / 0 0 / 1");
  await click(page, "a1");
  await isAt(page, " /  / a1 b4 / 0 0 / 1");
  await press(page, "Take back");
  await isAt(page, " /  / b1 b5 / 0 0 / 1");
  await press(page, "Hint");
  await page.locator(".targets .outlined").waitFor();
  await inspectBoth(page, "play");
  for (const [move, fen] of [["a1", "a1 b4"], ["a2", "a2 b3"], ["a1", "a1 b2"]]) {
    await click(page, move);
    await isAt(page, ` /  / ${fen} / 0 0 / 1`);
    if (move === "a2") await page.reload();
    await shows(page, "#mode", "Your move");
  }
  await click(page, "a2");
  await shows(page, "#mode", "qfarm has won");
  await press(page, "Review the game");
  await page.locator("#review .graph").waitFor();
});

test("a position is set up, has exact values from tables, and another is handed to the farm", async (t) => {
  const box = sandbox(t, browser);
  box.run("solve 4 3 3 --keep");
  const url = await box.board();
  const page = await box.visit(url);
  await isAt(page, " /  / e1 e9 / 10 10 / 1");
  await press(page, "Set up");
  await click(page, "d1v");
  await isAt(page, " / d1 / e1 e9 / 10 10 / 1");
  await click(page, "f1v");
  await isAt(page, " / d1f1 / e1 e9 / 10 10 / 1");
  await click(page, "e2h");
  await shows(page, "#say", /Player 1.*(no route|cut off)/);
  await click(page, "a5");
  await isAt(page, " / d1f1 / a5 e9 / 10 10 / 1");
  await inspectBoth(page, "set-up");
  for (const [label, value, fen] of [["Files", "4", "c1 c9 / 10 10"], ["Ranks", "3", "c1 c3 / 10 10"], ["Walls of P1", "3", "c1 c3 / 3 10"], ["Walls of P2", "3", "c1 c3 / 3 3"]]) {
    await page.getByLabel(label).selectOption(value);
    await isAt(page, ` /  / ${fen} / 1`);
  }
  await page.getByLabel("FEN", { exact: true }).fill("a1 / a1 / c1 c3 / 3 3 / 1");
  await press(page, "Done");
  await shows(page, "#say", "a1v crosses a1h");
  await page.getByLabel("FEN", { exact: true }).fill("a1 / / c1 c3 / 2 3 / 2");
  await press(page, "Done");
  await page.waitForURL(/fen=a1/);
  await press(page, "New");
  const published = readFileSync(new URL("../../testdata/solved.tsv", import.meta.url), "utf8").match(/^4x3\t(?:\S+\t){3}(\S+)/m)[1];
  await shows(page, "#engine", `Player ${published} wins with best playExact`);
  await shows(page, "#book", "Exact values");
  await inspectBoth(page, "exact");

  await page.goto(`${url}#moves=e2+e8+c3h`);
  await shows(page, "#book", "nothing on this position");
  await page.getByRole("switch").click();
  await press(page, "The night");
  await shows(page, "#farm .errands", /at depth ([6-9]|\d\d)/);
  await inspectBoth(page, "farm");
  await page.reload();
  await press(page, "Stop");
  await shows(page, "#book table", "Depth");
  await page.getByRole("link", { name: "Job 2" }).click();
  await shows(page, "h1", "analysis of e2 e8 c3h");
});

test("a coordinator's board is read-only until it is given the full token", async (t) => {
  const box = sandbox(t, browser);
  box.write("full.token", "full-0123456789abcdef");
  const farm = await box.coordinator("--token-file full.token");
  const page = await box.visit(`${farm.url}board`);
  await shows(page, "#engine", "The engine is locked");
  await click(page, "e2");
  await isAt(page, " /  / e2 e9 / 10 10 / 2");
  assert.ok(await page.locator("#farm").isHidden());
  await press(page, "Unlock");
  await page.getByLabel("Token").fill("wrong-0123456789abcdef");
  await page.keyboard.press("Enter");
  await shows(page, "#token-error", "not the full token");
  await inspect(page, "unlock");
  await page.getByLabel("Token").fill("full-0123456789abcdef");
  await page.keyboard.press("Enter");
  await page.locator(".lines li").first().waitFor();
  await isAt(page, " /  / e2 e9 / 10 10 / 2");
});
