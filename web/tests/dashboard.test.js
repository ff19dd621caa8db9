import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { HOSTILE, PHONE, areInView, eventually, inspect, inspectBoth, launchBrowser, sandbox, shows } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const GAME = "e2 e8 e3 e7 e4 e6 e3 e4h a3h d6 f3 d5 g3 d4";
const counts = readFileSync(new URL("../../testdata/perft.tsv", import.meta.url), "utf8");

test("every kind of job tells its result", async (t) => {
  const box = sandbox(t, browser);
  const farm = await box.coordinator();
  const page = await box.visit(farm.url);
  await shows(page, ".command", `qfarm perft 10 ${farm.at}`);
  await shows(page, ".command", `qfarm worker ${farm.at}`);
  await inspectBoth(page, "empty");
  box.start(["worker", "--threads", "1", "--name", HOSTILE, ...farm.at.split(" ")]);
  box.write("game.txt", GAME);

  const jobs = {
    count: ["divide 3", "2,062,264", "h8v"],
    analysis: ["analyze e2 e8 e3 e7 a1h e6 a3h --depth 5 --verify", /Player 2 is (ahead|winning)/, "The mcts search"],
    review: ["review game.txt --depth 4", "moves marked", "Ply 7: e3?", "Accuracy"],
    book: ["book grow --positions 5 --nodes 2000", "Best lines"],
    solve: ["solve 3 3 1 --all-moves", "with 1 wall,", "Player 2 wins", "Player 1 loses whatever it plays", "Every move"],
    proof: [["solve", "--board", "3x3", "--fen", " / / a2 c3 / 0 0 / 1", "--method", "proof"], "Player 1 wins in 1 ply,"],
    certificate: ["solve 4 3 3 --certificate proof", "Its certificate has"],
    estimate: ["perft 4 --estimate", "Estimate", "random lines"],
    shards: ["solve 4 4 3 --keep", "Its tables are kept", "Most on disk"],
    frontier: ["frontier --boards 2-5x3,2-3x5 --walls 0-3", "Winners"],
    selfplay: ["selfplay 4 --nodes 200", "of 4 games, and Player 2 won", "Mean plies"],
    match: [["match", `qfarm --name '${HOSTILE}' --nodes 3000`, "qfarm --level 1", "--games", "40", "--sprt", "0,200"], `${HOSTILE} wins`, "3 k nodes", "level 1", "Elo", "Passed"],
    forfeits: [["match", "qfarm", "uci /bin/sh -c 'while read -r l; do case $l in uci) echo uciok;; isready) echo readyok;; go*) echo bestmove a1;; esac; done'", "--games", "2", "--nodes", "100"], "Forfeits", "illegal"],
    tournament: [["match", "qfarm", "qfarm --level 1", `qfarm --name '${HOSTILE}' --level 2`, "--games", "2", "--nodes", "500"], "6 games", "Against 3", HOSTILE],
    evolve: ["evolve --rounds 1 --games 4 --nodes 30 --trial-games 4 --trial-nodes 30 --out new.net", "Promotions", "Trial games"],
  };
  assert.ok(counts.includes("\t2062264"));
  for (const [at, [name, [command, ...texts]]] of Object.entries(jobs).entries()) {
    box.run([...(Array.isArray(command) ? command : command.split(" ")), ...farm.at.split(" ")]);
    await page.goto(`${farm.url}#/jobs/${at + 1}`);
    await page.locator(`.heading[data-job="${at + 1}"]`).waitFor();
    if (typeof command === "string") assert.equal(await page.locator("h1").textContent(), `qfarm ${command}`);
    for (const text of texts) await shows(page, "main", text);
    await inspectBoth(page, name);
  }
  const match = 1 + Object.keys(jobs).indexOf("match");
  assert.match(box.run(`jobs wait ${match} ${farm.at}`), /onerror.*\nqfarm --level 1 /);

  await page.goto(`${farm.url}#/jobs/2`);
  await page.getByRole("link", { name: "Open on the board" }).click();
  await shows(page, ".tree [aria-current]", "a3h");
  await page.getByRole("link", { name: "Farm", exact: true }).click();
  await shows(page, "[data-worker] .name", HOSTILE);
  await inspectBoth(page, "overview");
});

test("a count is watched, paused and cancelled, through a worker's death and a frozen coordinator", async (t) => {
  const box = sandbox(t, browser);
  const farm = await box.coordinator();
  const worker = box.start(`worker --threads 1 --memory 256M --name doomed ${farm.at}`);
  const page = await box.visit(farm.url);
  box.run(`divide 7 --method tree --detach ${farm.at}`);
  await eventually("progress", async () => (await page.locator('[data-job="1"] progress').evaluate((bar) => bar.value)) > 0);
  worker.kill("SIGKILL");
  await shows(page, '[data-key="Workers that died or fell silent"]', /doomed lost.*given to others/);
  await inspectBoth(page, "running");

  await page.getByRole("link", { name: "divide 7" }).click();
  for (const [order, state] of [["Pause", "paused"], ["Resume", "running"], ["Cancel", "cancelled"]]) {
    await page.getByRole("button", { name: `${order} job 1` }).click();
    await page.locator(`.heading[data-state=${state}]`).waitFor();
    // A paused job leaves memory a moment later.
    if (order === "Pause") await eventually("it to leave", async () => /qfarm_jobs\{state="paused"\} 0/.test(await (await fetch(`${farm.url}metrics`)).text()));
    await page.reload();
    await shows(page, '[data-key="Divide"]', "h8v");
  }

  farm.child.kill("SIGSTOP");
  await shows(page, "#link", "No answer yet");
  farm.child.kill("SIGCONT");
  await shows(page, "#link", "Live");
});

test("older jobs can be reached, and the page keeps its place", async (t) => {
  const box = sandbox(t, browser);
  const farm = await box.coordinator();
  box.start(`worker --threads 1 ${farm.at}`);
  const ask = (number) => box.run(`perft ${1 + (number % 3)} --board 3x3 --walls ${Math.floor(number / 3)} ${farm.at}`);
  for (let number = 0; number < 53; number++) ask(number);
  const page = await box.visit(farm.url);
  const link = page.locator('[data-job="10"] a');
  await link.focus();
  ask(53);
  await page.locator('[data-job="54"]').waitFor();
  const hasFocus = () => link.evaluate((link) => link === document.activeElement);
  assert.ok(await hasFocus());
  const top = await page.evaluate(() => scrollY);
  assert.ok(top > 500);
  await page.keyboard.press("Enter");
  await page.locator('.heading[data-job="10"]').waitFor();
  await page.goBack();
  await eventually("the same place", async () => (await hasFocus()) && (await page.evaluate(() => scrollY)) === top);

  await page.getByRole("link", { name: "Older jobs" }).click();
  await shows(page, "h1", "Older jobs");
  assert.deepEqual(await page.locator("tr[data-job] b").allTextContents(), ["4", "3", "2", "1"]);
});

test("a local job's result is shown after its command has ended", async (t) => {
  const box = sandbox(t, browser);
  const job = box.start("analyze --time 1h --threads 1 --http 127.0.0.1:0");
  const page = await box.visit(await job.says(/dashboard at (\S+)\n/));
  await shows(page, '[data-job="1"]', "at depth");
  await page.getByRole("button", { name: "Cancel job 1" }).click();
  await job.ended;
  await shows(page, "#link", "The command has ended");
  await page.locator('[data-job="1"][data-state=cancelled] a').click();
  await shows(page, "main", "Best lines");
});

test("a review's own page has its board and its comment together on a phone", async (t) => {
  const box = sandbox(t, browser);
  box.write("game.txt", `# ${HOSTILE}\n${GAME}`);
  box.run("review game.txt --depth 4 --html review.html");
  const page = await box.visit(`${pathToFileURL(box.path("review.html"))}#7`, PHONE);
  await shows(page, "#comment", "Player 1 plays e3");
  assert.ok(await areInView(page, "#board", "nav", "#comment"));
  await inspect(page, "review-file");
});
