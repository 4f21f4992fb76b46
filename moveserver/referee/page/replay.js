"use strict";
// Names and messages reach the document only as text nodes.
const getElement = (id) => document.getElementById(id);
const { names, ranking, sides, board, games } = JSON.parse(getElement("data").textContent);
const UNIT = 40;
let gameIndex = 0;
let ply = 0;

function createShape(tag, attributes, text = "") {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

function getCenter(row, column) {
  const [shift, rowHeight] = board.isHexagonal ? [row / 2, Math.sqrt(3) / 2] : [0, 1];
  return [UNIT * (column + shift), UNIT * row * rowHeight];
}

function createText([x, y], text, size, fill) {
  return createShape("text", { x, y, fill, "font-size": UNIT * size }, text);
}

function createPolygon([x, y], scale, attributes) {
  const cornerCount = board.isHexagonal ? 6 : 4;
  const radius = (UNIT * scale) / 2 / Math.cos(Math.PI / cornerCount);
  const points = Array.from({ length: cornerCount }, (_, corner) => {
    const angle = (Math.PI * (2 * corner + 1)) / cornerCount;
    return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
  });
  return createShape("polygon", { points: points.join(" "), ...attributes });
}

function* generatePiece(center, { shape, color, text, textColor }) {
  const attributes = { fill: color, class: "piece" };
  if (shape === "disc") {
    yield createShape("circle", { cx: center[0], cy: center[1], r: 0.39 * UNIT, ...attributes });
  } else if (shape !== "mark") {
    yield createPolygon(center, 0.84, attributes);
  }
  if (text) yield createText(center, text, Math.min(0.6, 1.3 / text.length), textColor);
}

function* generateBorder() {
  const [bottom, right] = [board.rows - 1, board.columns - 1];
  const gap = 0.7;
  const edges = [
    [[-gap, 0], [-gap, right]], [[bottom + gap, 0], [bottom + gap, right]],
    [[0, -gap], [bottom, -gap]], [[0, right + gap], [bottom, right + gap]],
  ];
  for (const [index, ends] of board.goalColors ? edges.entries() : []) {
    const points = ends.map((end) => getCenter(...end)).join(" ");
    yield createShape("polyline", { points, stroke: "#888", "stroke-width": 9 });
    yield createShape("polyline", { points, stroke: board.goalColors[index >> 1], "stroke-width": 7 });
  }
  const offset = board.goalColors ? 1.15 : 0.8;
  for (const [column, label] of board.fileLabels.entries()) {
    yield createText(getCenter(bottom + offset, column), label, 0.35, "currentColor");
  }
  for (const [row, label] of board.rankLabels.entries()) {
    yield createText(getCenter(row, -offset), label, 0.35, "currentColor");
  }
}

function drawBoard(frames) {
  const cellCount = board.rows * board.columns;
  const marks = Array(cellCount).fill(0);
  for (const code of frames.flat()) marks[code % cellCount] = Math.floor(code / cellCount);
  const getCellCenter = (cell) => getCenter(Math.floor(cell / board.columns), cell % board.columns);
  const shapes = [...generateBorder()];
  for (const [cell, mark] of marks.entries()) {
    const center = getCellCenter(cell);
    shapes.push(createPolygon(center, 1, { fill: board.squareColors[cell] }));
    if (mark) shapes.push(...generatePiece(center, board.pieces[mark]));
    const corner = center.map((coordinate) => coordinate - 0.36 * UNIT);
    if (board.squareNames[cell]) shapes.push(createText(corner, board.squareNames[cell], 0.2, "#fff"));
  }
  for (const code of frames.length > 1 ? frames.at(-1) : []) {
    const outline = { fill: "none", stroke: "#ffe066", "stroke-width": 2 };
    shapes.push(createPolygon(getCellCenter(code % cellCount), 0.95, outline));
  }
  const [width, height] = getCenter(board.rows - 1, board.columns - 1);
  const margin = 1.4 * UNIT;
  const viewBox = [-margin, -UNIT, width + 2 * margin, height + UNIT + margin];
  getElement("board").setAttribute("viewBox", viewBox.join(" "));
  getElement("board").replaceChildren(...shapes);
}

function showPly(requestedPly) {
  const { frames } = games[gameIndex];
  ply = Math.max(0, Math.min(frames.length - 1, requestedPly));
  if (board) drawBoard(frames.slice(0, ply + 1));
  else getElement("state").textContent = frames[ply];
  Object.assign(getElement("ply"), { max: frames.length - 1, value: ply });
  for (const [index, button] of [...getElement("moves").children].entries()) {
    button.ariaCurrent = index + 1 === ply ? "step" : null;
  }
}

function showGame(index) {
  const { players, outcome, moves, openingLength } = games[(gameIndex = index)];
  const descriptions = players.map((player, side) => `${names[player]} (${sides[side]})`);
  getElement("sides").textContent = descriptions.join(" against ");
  getElement("outcome").textContent = outcome;
  const buttons = (moves ? moves.split(" ") : []).map((move, moveIndex) =>
    Object.assign(document.createElement("button"), {
      textContent: move,
      className: moveIndex < openingLength ? "opening" : "",
      onclick: () => showPly(moveIndex + 1),
    }),
  );
  getElement("moves").replaceChildren(...buttons);
  showPly(openingLength);
}

function showMatchup(player, requestedOpponent) {
  const opponents = ranking.filter((index) => index !== player);
  const opponent = opponents.includes(requestedOpponent) ? requestedOpponent : opponents[0];
  const createOptions = (indexes, selected) =>
    indexes.map((index) => new Option(names[index], index, false, index === selected));
  getElement("player").replaceChildren(...createOptions(ranking, player));
  getElement("opponent").replaceChildren(...createOptions(opponents, opponent));
  getElement("game").replaceChildren();
  for (const [index, { round, players, outcome }] of games.entries()) {
    if (players.includes(player) && players.includes(opponent)) {
      getElement("game").add(new Option(`Round ${round}, ${names[players[0]]} first: ${outcome}`, index));
    }
  }
  showGame(Number(getElement("game").value));
}

function followLink() {
  const players = /^#players=(\d+)-(\d+)$/.exec(location.hash)?.slice(1).map(Number);
  const isValid = players?.every((index) => index < names.length);
  showMatchup(...(isValid ? players : ranking));
  if (isValid) getElement("replay").scrollIntoView();
}

const showSelectedMatchup = () =>
  showMatchup(Number(getElement("player").value), Number(getElement("opponent").value));
getElement("player").onchange = getElement("opponent").onchange = showSelectedMatchup;
getElement("game").onchange = (event) => showGame(Number(event.target.value));
getElement("ply").oninput = (event) => showPly(Number(event.target.value));
getElement("first").onclick = () => showPly(0);
getElement("previous").onclick = () => showPly(ply - 1);
getElement("next").onclick = () => showPly(ply + 1);
getElement("last").onclick = () => showPly(Infinity);
getElement("standings").onclick = (event) => event.target.hash === location.hash && followLink();
getElement(board ? "state" : "board").remove();
document.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey && event.target.id !== "ply") {
    event.preventDefault();
    showPly(ply + step);
  }
};
window.onhashchange = followLink;
followLink();
