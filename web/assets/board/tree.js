// A game as a tree of moves, and the way to and from the JSON of a record. It knows no rule.

/**
 * @typedef {object} Node
 * @property {string} move in modern notation; empty for the root
 * @property {number} ply
 * @property {string} path the moves from the root, split by spaces
 * @property {Node | null} parent
 * @property {Node[]} children the main line's first
 * @property {number[]} marks as PGN numbers them
 * @property {string[]} comments
 *
 * @typedef {{ ply: number, mark?: number, comment?: string } & Partial<Line>} Note
 * @typedef {{ moves: string[], notes: Note[] }} Line
 * @typedef {{ title: string, board: string, start: string, result: string, tags: Record<string, string> }} Heading
 * @typedef {Heading & Line} GameRecord
 * @typedef {Heading & { root: Node }} Game
 */

/** @param {Node | null} parent @param {string} move @returns {Node} */
function nodeOf(parent, move) {
  const path = parent?.path ? `${parent.path} ${move}` : move;
  return { move, ply: parent ? parent.ply + 1 : 0, path, parent, children: [], marks: [], comments: [] };
}

/** @param {string} board @param {string} start a FEN, or empty for the usual one @returns {Game} */
export function emptyGame(board, start) {
  return { title: "", board, start, result: "*", tags: {}, root: nodeOf(null, "") };
}

/** The node after some moves. Any that are new become a line. @param {Node} node @param {string[]} moves */
export function grow(node, moves) {
  return moves.reduce((parent, move) => {
    const known = parent.children.find((child) => child.move === move);
    if (!known) parent.children.push(nodeOf(parent, move));
    return known ?? parent.children[parent.children.length - 1];
  }, node);
}

/** @param {string} path */
export function movesOf(path) {
  return path ? path.split(" ") : [];
}

/** @param {Node} root @param {string} path @returns {Node | undefined} */
export function find(root, path) {
  return movesOf(path).reduce((node, move) => node?.children.find((child) => child.move === move), /** @type {Node | undefined} */ (root));
}

/** From `first` on, by the main line. @param {Node | undefined} first */
export function lineFrom(first) {
  const line = [];
  for (let node = first; node; node = node.children[0]) line.push(node);
  return line;
}

/** The other moves that were tried in the place of this one, if it is the main one. @param {Node} node */
export function rivalsOf(node) {
  return node.parent?.children[0] === node ? node.parent.children.slice(1) : [];
}

/** @param {Node} node */
export function isInMainLine(node) {
  for (let at = node; at.parent; at = at.parent) if (at.parent.children[0] !== at) return false;
  return true;
}

/** Makes the way to `node` the main line. @param {Node} node */
export function promote(node) {
  for (let at = node; at.parent; at = at.parent) {
    at.parent.children = [at, ...at.parent.children.filter((child) => child !== at)];
  }
}

/** With all that follows it. @param {Node} node */
export function remove(node) {
  if (node.parent) node.parent.children = node.parent.children.filter((child) => child !== node);
}

/** @param {Node} parent @param {Line} line */
function addLine(parent, { moves, notes }) {
  const nodes = [parent];
  for (const move of moves) nodes.push(grow(nodes[nodes.length - 1], [move]));
  for (const { ply, mark, comment, moves: others, notes: theirs } of notes) {
    // What is said before a side line's first move is about that line.
    const node = nodes[ply === 0 && parent.children[0] !== nodes[1] && nodes[1] ? 1 : ply];
    if (mark !== undefined) node.marks.push(mark);
    else if (comment !== undefined) node.comments.push(comment);
    else if (others) addLine(nodes[ply - 1], { moves: others, notes: theirs ?? [] });
  }
}

/** @param {GameRecord} record @returns {Game} */
export function gameOf({ moves, notes, ...heading }) {
  const root = nodeOf(null, "");
  addLine(root, { moves, notes });
  return { ...heading, root };
}

/**
 * @param {Game} game @param {(node: Node) => { marks: number[], comments: string[] }} [remarksOn]
 * @returns {GameRecord}
 */
export function recordOf({ root, ...heading }, remarksOn = (node) => node) {
  /** @param {Node | undefined} first @returns {Line} */
  const write = (first) => {
    const line = lineFrom(first);
    const notes = line.flatMap((node, at) => {
      const { marks, comments } = remarksOn(node);
      const own = [...marks.map((mark) => ({ mark })), ...comments.map((comment) => ({ comment }))];
      return [...own, ...rivalsOf(node).map(write)].map((note) => ({ ply: at + 1, ...note }));
    });
    return { moves: line.map((node) => node.move), notes };
  };
  const { moves, notes } = write(root.children[0]);
  return { ...heading, moves, notes: [...root.comments.map((comment) => ({ ply: 0, comment })), ...notes] };
}
