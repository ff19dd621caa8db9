// What this visitor may do, and the way to be allowed more.

import { ask, setToken } from "./api.js";
import { byId } from "./dom.js";

/**
 * Asks the server what it is. A visitor who may only look gets a button for giving the full token.
 * @returns {Promise<Site>}
 */
export async function enter() {
  const site = await ask("api/site");
  byId("unlock").hidden = site.may_work;
  byId("to-farm").hidden = !site.has_dashboard;
  return site;
}

const dialog = /** @type {HTMLDialogElement} */ (byId("token-dialog"));
byId("unlock").addEventListener("click", () => dialog.showModal());
dialog.addEventListener("submit", async (event) => {
  if (event.submitter?.hasAttribute("formmethod")) return;
  event.preventDefault();
  setToken(/** @type {HTMLInputElement} */ (byId("token")).value.trim());
  const site = await ask("api/site").catch(() => null);
  if (site?.may_work) return location.reload();
  setToken(null);
  byId("token-error").textContent = "That is not the full token.";
});
