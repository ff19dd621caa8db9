// Games coming in, by paste, drop or file, and going out.

import { ask, reasonOf } from "../api.js";
import { byId, html, onActions } from "../dom.js";
import { sentence } from "../format.js";
import { usualStart } from "./editor.js";
import { changed, describe, replaceGame } from "./game.js";
import { saveFile, saveNow } from "./memory.js";
import { remarksOn, startReview } from "./review.js";
import { complain, say, state } from "./state.js";
import { emptyGame, gameOf, lineFrom, recordOf } from "./tree.js";

/** As the server has it. */
const MOST_BYTES = 8 * 2 ** 20;

const dialogOf = (/** @type {string} */ name) => /** @type {HTMLDialogElement} */ (byId(`${name}-dialog`));
const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** Shows one of a file's games at its end, and has it reviewed. @param {{ games: import("./tree.js").GameRecord[], count: number, key?: number }} file */
export async function openGames({ games, count, key = Math.random() }, chosen = 0) {
  const game = gameOf(games[chosen]);
  await replaceGame(game, { kind: "analysis" }, lineFrom(game.root).at(-1));
  if (state.game !== game) return;
  state.file = { key, games, count, chosen };
  saveFile();
  changed();
  if (count > games.length) say(`The file has ${count} games, of which the first ${games.length} are listed.`);
  startReview();
}

/** A text that names no start is from that of this board, or else from the usual one. @param {Blob} content @returns {Promise<string>} why it was not opened */
async function open(content) {
  if (content.size > MOST_BYTES) return "The board takes a file of up to 8 MiB; qfarm board FILE takes more.";
  const read = (/** @type {string} */ board, /** @type {string} */ fen) =>
    ask(`board/read?${new URLSearchParams({ board, fen, notation: state.settings.notation })}`, content);
  const { board, start } = state.game;
  try {
    const usual = await describe({ board: "9x9", fen: "", moves: "" });
    const fromUsual = (/** @type {unknown} */ first) => read("9x9", usual.fen).catch(() => Promise.reject(first));
    await openGames(await read(board, start).catch((error) => (start === usual.fen ? Promise.reject(error) : fromUsual(error))));
    return "";
  } catch (error) {
    return sentence(reasonOf(error) ?? "");
  }
}

/** @param {DataTransfer | null} transfer */
async function openTransfer(transfer) {
  const content = transfer?.files[0] ?? new Blob([transfer?.getData("text/plain") ?? ""]);
  const reason = content.size > 0 || transfer?.files[0] ? await open(content) : "";
  if (reason) say(`That cannot be opened. ${reason}`, true);
  else dialogOf("open").close();
}

const isInField = (/** @type {Event} */ { target }) => target instanceof Element && target.closest("input, textarea");
document.addEventListener("paste", (event) => isInField(event) || openTransfer(event.clipboardData));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (isInField(event) && !event.dataTransfer?.files[0]) return;
  event.preventDefault();
  dialogOf("open").close();
  openTransfer(event.dataTransfer);
});

/** @param {Blob} content */
async function openFromDialog(content) {
  const reason = await open(content);
  byId("open-error").textContent = reason;
  field("open-file").value = "";
  if (!reason) dialogOf("open").close();
}

dialogOf("open").addEventListener("submit", (event) => {
  if (event.submitter?.hasAttribute("formmethod")) return;
  event.preventDefault();
  openFromDialog(new Blob([field("open-text").value]));
});
field("open-file").addEventListener("change", () => {
  const file = field("open-file").files?.[0];
  if (file) openFromDialog(file);
});
byId("moves").addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement && state.file)) return;
  state.file.games[state.file.chosen] = recordOf(state.game);
  openGames(state.file, Number(target.value));
});
dialogOf("export").addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) target.select();
});

onActions({
  open() {
    byId("open-error").textContent = "";
    dialogOf("open").showModal();
  },
  async "new-game"() {
    const { board, start } = state.game;
    await usualStart(board, start).then((fen) => replaceGame(emptyGame(board, fen)), complain);
  },
  async export() {
    const request = { record: recordOf(state.game, remarksOn), notation: state.settings.notation };
    const texts = await ask("board/write", request).catch(complain);
    if (!texts) return;
    saveNow();
    const all = { ...texts, fen: state.view?.fen, address: location.origin + location.pathname + location.hash };
    for (const [name, text] of Object.entries(all)) field(`export-${name}`).value = String(text);
    dialogOf("export").showModal();
  },
  download() {
    const href = URL.createObjectURL(new Blob([field("export-pgn").value], { type: "application/x-chess-pgn" }));
    /** @type {HTMLElement} */ (html("a", { href, download: "game.pgn" })).click();
    URL.revokeObjectURL(href);
  },
});
