import { AXIS, BAR, CHAR, FONT, element } from "./common.js";
import { Sheet } from "./sheet.js";

const SMALLEST_FONT = 6, GAP = 12;
const MOST_PIXELS = 16e6; // Browsers cannot scroll much further.

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** The sheets of one value, which have one size of cell and scroll together. */
export class Board {
  constructor({ name, grids, legend, graded }, picture, parent) {
    Object.assign(this, { picture, sheets: [], places: [], zoom: 1 });
    const board = element("div", "board", parent);
    element("div", "name", board, name);
    const slots = element("div", "slots", board);
    // Grids in one row of slots show one tile. Those of an MMA have two rows, and no room for long captions.
    this.isRow = grids.every(({ slot }) => !slot[0]);
    for (const grid of grids) {
      const [first, ...rest] = this.isRow ? [grid.caption] : grid.caption.split("\n");
      const caption = element("div", "caption", slots, first), port = element("div", "port", slots);
      if (rest.length) element("div", "caption note", board, `${first[0]}: ${rest.join("; ")}`);
      this.places.push({ caption, port, slot: grid.slot });
      if (!grid.size) continue;
      Object.assign(port, { tabIndex: 0, role: "application", ariaLabel: `${name} ${grid.caption}` });
      this.sheets.push(Object.assign(new Sheet(grid, picture, port), { board: this, caption, name }));
    }
    const key = element("div", graded ? "legend graded" : "legend");
    slots.after(key);
    legend.forEach(([color, meaning], n) => {
      const entry = element("span", "", key), words = meaning ? [element("b", "", null, meaning)] : [];
      element("i", "", entry).style.background = color;
      entry[graded && !n ? "prepend" : "append"](...words);
    });
    board.style.minWidth = legend.length ? "min(100%, 260px)" : "";
  }

  /** Cells that are `scale` times the size that labels want. Without labels they become square. */
  cells(scale, [lines, letters]) {
    const height = scale * (10 + 13 * lines), font = Math.min(FONT * scale, 16);
    const wide = Math.min(1, Math.max(0, (2 * font) / SMALLEST_FONT - 1));
    const width = height + wide * (scale * (letters * CHAR * FONT + 9) - height);
    return { width, height, font: font >= SMALLEST_FONT ? font : 0, lines };
  }

  arrange(width, height) {
    const { sheets } = this, stacked = width < 560 && this.isRow;
    for (const place of this.places) {
      const [row, column] = (place.at = stacked ? [place.slot[1], 0] : place.slot);
      place.caption.style.gridArea = `${2 * row + 1} / ${column + 1}`;
      place.port.style.cssText = `grid-area: ${2 * row + 2} / ${column + 1};`;
    }
    if (!sheets.length) return;
    sheets.forEach((sheet) => (sheet.at = this.places.find(({ port }) => port === sheet.port).at));
    const greatest = (way, amount) => {
      const lines = [];
      for (const sheet of sheets) lines[sheet.at[way]] = Math.max(lines[sheet.at[way]] ?? 0, amount(sheet));
      return lines;
    };
    const lefts = greatest(1, (each) => each.left), across = greatest(1, (each) => each.across);
    const down = greatest(0, (each) => each.down), sizes = sheets.map((each) => each.labelSize(this.picture.layer));
    const labels = [0, 1].map((n) => Math.max(...sizes.map((size) => size[n])));
    // What is left for the cells, after the axes, the gaps and the captions.
    const roomAcross = Math.max(width - sum(lefts) - lefts.length * (GAP + BAR + 4) + GAP, 60);
    const roomDown = Math.max(stacked ? (height * down.length) / 2 : 160, height - down.length * (AXIS + 22));
    const fits = (cells) => cells.width * sum(across) <= roomAcross && cells.height * sum(down) <= roomDown;
    let fitting = 1;
    while (!fits(this.cells(fitting, labels))) fitting *= 0.97;
    const largest = Math.min(2.5, MOST_PIXELS / (this.cells(1, labels).width * Math.max(sum(across), sum(down))));
    this.zoom = Math.max(1, Math.min(this.zoom, largest / fitting));
    const cells = this.cells(fitting * this.zoom, labels);
    if (!cells.font) {
      // A label's first line may fit alone, or in a wider cell where there is room to spare.
      const widest = Math.max(cells.width, roomAcross / sum(across)), letters = labels[1] * CHAR;
      const font = Math.min(FONT, cells.height - 1.5, (widest - 2.5) / letters);
      if (font >= SMALLEST_FONT) {
        Object.assign(cells, { font, lines: 1, width: Math.max(cells.width, font * letters + 2.5) });
      }
    }
    // A cell stays a few pixels wide even where that stretches it, so that a long, thin grid can be seen.
    cells.width = Math.max(cells.width, Math.min(3, roomAcross / sum(across)));
    cells.height = Math.max(cells.height, Math.min(3, roomDown / sum(down)));
    const share = (counts, n, room) => (room * counts[n]) / sum(counts);
    for (const sheet of sheets) {
      const [row, column] = sheet.at, portWidth = Math.ceil(lefts[column] + share(across, column, roomAcross) + 3);
      sheet.resize(cells, lefts[column], portWidth, Math.ceil(AXIS + share(down, row, roomDown) + 3));
      const own = Math.min(portWidth, Math.max(lefts[column] + across[column] * cells.width, 260));
      sheet.caption.style.maxWidth = `${own}px`;
    }
  }

  /** The columns and the rows of cells, if the sheets stand side by side. */
  get extents() {
    return [sum(this.sheets.map((each) => each.across)) || 1, Math.max(1, ...this.sheets.map((each) => each.down))];
  }

  follow(leader) {
    for (const sheet of this.sheets.filter((each) => each !== leader)) {
      if (this.isRow || sheet.at[0] === leader.at[0]) sheet.port.scrollTop = leader.port.scrollTop;
      if (this.isRow || sheet.at[1] === leader.at[1]) sheet.port.scrollLeft = leader.port.scrollLeft;
    }
  }
}
