// Numbers as people read them.

/** Shares of work come in millionths. */
export const MILLION = 1e6;
const PREFIXES = ["", " k", " M", " G", " T", " P", " E"];

/** Such as `412 G`. @param {number} number */
export function magnitude(number) {
  const thousands = Math.floor(Math.log10(Math.max(Math.abs(number), 1)) / 3);
  if (thousands >= PREFIXES.length) return number.toExponential(2).replace("+", "");
  return Number((number / 1000 ** thousands).toPrecision(3)) + PREFIXES[thousands];
}

/** A count of any length, with its thousands apart. @param {string | number} digits */
export function count(digits) {
  return String(digits).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Such as `1 ply` and `2 plies`. @param {number} number @param {string} one @param {string} [many] */
export function countOf(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

/** To the nearest whole one. @param {number} share */
export function wholePercent(share) {
  return `${Math.round(100 * share)}%`;
}

/** A message of the server's, as a sentence. One that begins with a move keeps its case. @param {string} text */
export function sentence(text) {
  const start = /^[a-z]{1,2}\d/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.?]$/.test(start) ? start : `${start}.`;
}

/** Rounded down, so that 100% means all. @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 86400) return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
  return `${Math.floor(whole / 86400)} d ${Math.floor(whole / 3600) % 24} h`;
}
