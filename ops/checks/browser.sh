# shellcheck shell=bash
# Chromium, driven over WebDriver, watches a job from its start to its end on one load of the dashboard.

prepare() { install_debian chromium:chromium chromedriver:chromium-driver; }

# An alert that is open makes every later call fail.
open_browser() {
  start chromedriver env HOME="$PWD" TMPDIR="$PWD" chromedriver --port=9515
  await "the driver is up" http http://127.0.0.1:9515/status
  browser=http://127.0.0.1:9515/session
  browser+=/$(jq -n --arg binary "$(command -v chromium)" '{capabilities: {alwaysMatch: {
    unhandledPromptBehavior: "ignore", "goog:loggingPrefs": {browser: "SEVERE"},
    "goog:chromeOptions": {binary: $binary, args: ["--headless", "--no-sandbox", "--disable-gpu",
      "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update"]}}}}' |
    http --json @- "$browser" | jq -r .value.sessionId)
}

visit() { jq -n --arg url "$1" '{url: $url}' | http --json @- "$browser/url" >/dev/null; }

# evaluate EXPRESSION: prints the value that it has in the page.
evaluate() {
  jq -n --arg script "return $1" '{script: $script, args: []}' | http --json @- "$browser/execute/sync" | jq -r .value
}

page_has() { [[ $(evaluate "$1") == true ]]; }
has_answers() { "$QFARM" jobs show 1 --json | holds '.tally.units_done >= 20'; }

check() {
  local worker first hostile='<script>alert(1)</script>' image='<img/src=""/onerror=alert(2)>'
  local job="document.querySelector('[data-job=\"1\"]')"
  local progress="$job.querySelector('progress').value"
  local names="[...document.querySelectorAll('[data-worker] .name')].map(name => name.textContent)"
  export QFARM_COORDINATOR=http://127.0.0.1:7410
  start coordinator "$QFARM" coordinator --store store --lease 5m
  await "the coordinator is up" http http://127.0.0.1:7411/healthz
  open_browser
  visit http://127.0.0.1:7411/
  evaluate 'window.firstLoad = true' >/dev/null

  "$QFARM" perft 6 --method tree --detach &>client.log
  await "the job appears" page_has "$job.dataset.state == 'running'"
  first=$(evaluate "$progress")

  # The worker is frozen part of the way, since the whole job could pass between two of the page's polls.
  start script nice "$QFARM" worker --threads 1 --memory 256M --name "$hostile"
  worker=$!
  await "the job has answers" has_answers
  kill -STOP "$worker"
  await "its bar moves" page_has "$job.dataset.state == 'running' && $progress > $first && $progress < 1"
  kill -CONT "$worker"

  # A script that is pasted in as markup never runs, but an image's handler would.
  start image nice "$QFARM" worker --threads 1 --memory 256M --name "$image"
  await "hostile names are shown as text" page_has "$names.includes('$hostile') && $names.includes('$image')"
  await "the job is done" page_has "$job.dataset.state == 'done'"
  expect "the page was never reloaded" true "$(evaluate window.firstLoad)"

  visit 'http://127.0.0.1:7411/#/jobs/1'
  await "the job's page has the total, the divide, and its worker as text" page_has \
    "document.body.innerText.replace(/[,\\s]/g, '').includes('${PERFT[6]}')
      && document.body.innerText.includes('$hostile') && document.body.innerText.includes('h8v')"
  expect "no name became an element" 0 "$(evaluate "[...document.querySelectorAll('script, img')]
    .filter(element => element.outerHTML.includes('alert(')).length")"
  expect "the console has no errors" "" "$(http --json '{"type": "browser"}' "$browser/se/log" | jq -r '.value[].message')"
}
