import { AXIS, BAR, CHAR, element } from "./common.js";

const LIGHT = "#ff2d55";

/** One grid, in a port that scrolls. Panels are laid out in rows, with an empty row above each for its name. */
export class Sheet {
  constructor(grid, picture, port) {
    Object.assign(this, { grid, picture, port, spacer: element("div", "", port) });
    this.canvas = element("canvas", "", this.spacer);
    const { rows, columns, panels } = grid;
    this.gap = panels.names[0] ? 1 : 0;
    const square = Math.sqrt((panels.size * (rows.size + 1)) / (columns.size + 1));
    this.perRow = Math.max(1, Math.min(panels.size, Math.round(square)));
    this.across = this.perRow * (columns.size + this.gap) - this.gap;
    this.down = Math.ceil(panels.size / this.perRow) * (rows.size + this.gap);
    this.left = rows.step ? rows.labels.at(-1).length * CHAR * 10 + 8 : 2;
    this.padding = new Set(grid.padding);
    this.links = new Map(grid.links.map(([name, keys]) => [name, Array.isArray(keys) ? keys : grid.layers[keys]]));
  }

  /** The cell at a column and row of the sheet, or -1. */
  cellAt(x, y) {
    const { rows, columns, panels, size } = this.grid, width = columns.size + this.gap, height = rows.size + this.gap;
    const column = x % width, row = (y % height) - this.gap;
    const panel = Math.floor(y / height) * this.perRow + Math.floor(x / width);
    if (x < 0 || x >= this.across || row < 0 || column >= columns.size || panel >= panels.size) return -1;
    const cell = panel * panels.step + row * rows.step + column * columns.step;
    return cell < size ? cell : -1;
  }

  positions(cell) {
    const { rows, columns, panels } = this.grid;
    return [rows, columns, panels].map((axis) => (axis.step ? Math.floor(cell / axis.step) % axis.size : 0));
  }

  placeOf(cell) {
    const [row, column, panel] = this.positions(cell), { rows, columns } = this.grid;
    const top = Math.floor(panel / this.perRow) * (rows.size + this.gap) + this.gap;
    return [(panel % this.perRow) * (columns.size + this.gap) + column, top + row];
  }

  label(cell, layer) {
    const { rows, columns, panels, layers, short, shown, transposed } = this.grid;
    if (layer === "index") return String(cell);
    if (layer === "coordinate" && !layers.coordinate) {
      const [row, column, panel] = this.positions(cell), parts = [rows.labels[row], columns.labels[column]];
      if (transposed) parts.reverse();
      return `(${[...parts, panels.labels[panel].slice(1, -1)].filter(Boolean)})`;
    }
    if (this.padding.has(cell)) return "";
    const name = layers[layer] ? layer : shown;
    return String((name === shown && short.length ? short : layers[name])[cell]);
  }

  describe(cell) {
    const facts = Object.entries(this.grid.layers).filter(([name, each]) => name !== "coordinate" && each[cell] !== "");
    const words = facts.map(([name, each]) => (["offset", "value"].includes(name) ? `${name} ` : "") + each[cell]);
    const parts = [`index ${cell}`, ...(this.padding.has(cell) ? ["padding"] : []), ...words];
    return `${this.label(cell, "coordinate")}: ${parts.join(", ").replaceAll("\n", " ")}`;
  }

  owner(cell) {
    return ` ${this.grid.layers.owner?.[cell] ?? ""}`.replace("\n", " ").trimEnd();
  }

  /** The lines and the letters that labels need, judged from some cells and from the last. */
  labelSize(layer) {
    const { size } = this.grid, cells = Array.from({ length: Math.min(size, 4096) }, (_, n) => (n * 4099) % size);
    const labels = [...cells, size - 1].map((cell) => this.label(cell, layer).split("\n"));
    return [Math.max(...labels.map((each) => each.length)), Math.max(2, ...labels.flat().map((each) => each.length))];
  }

  /** A test for the cells that are one element with a cell of `other`. */
  matching(other, cell) {
    const name = [...other.links.keys()].find((each) => this.links.has(each)), key = other.links.get(name)?.[cell];
    if (key === undefined || key === "") return (each) => this === other && each === cell;
    const keys = this.links.get(name);
    return (each) => keys[each] === key;
  }

  pinned({ sheet, cell, kind, number }) {
    const { pins } = this.grid;
    if (!kind || pins?.kind !== kind) return kind ? null : this.matching(sheet, cell);
    const holds = pins.sets.map((members) => members.includes(number));
    return (each) => holds[pins.members[each]];
  }

  resize(cells, left, width, height) {
    Object.assign(this, cells, { margin: left });
    const [fullWidth, fullHeight] = [left + this.across * cells.width + 2, AXIS + this.down * cells.height + 2];
    this.spacer.style.cssText = `width: ${Math.ceil(fullWidth)}px; height: ${Math.ceil(fullHeight)}px`;
    const overflows = Math.ceil(fullWidth) > width || Math.ceil(fullHeight) > height, bar = overflows ? BAR : 0;
    this.port.style.cssText += `max-width: ${width + bar}px; max-height: ${height + bar}px`;
  }

  /** The position of a pointer event, in cells. */
  pointed({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect(), x = clientX - box.left - this.margin, y = clientY - box.top - AXIS;
    return [x < 0 ? -1 : (x + this.port.scrollLeft) / this.width, y < 0 ? -1 : (y + this.port.scrollTop) / this.height];
  }

  reveal(cell) {
    const [x, y] = this.placeOf(cell), { port, width, height } = this;
    const nearest = (now, start, size, room) => Math.min(start, Math.max(now, start + size + 2 - room));
    port.scrollLeft = nearest(port.scrollLeft, x * width, width, port.clientWidth - this.margin);
    port.scrollTop = nearest(port.scrollTop, y * height, height, port.clientHeight - AXIS);
  }

  paint() {
    const { canvas, port, width, height, margin } = this, { clientWidth, clientHeight, scrollLeft, scrollTop } = port;
    canvas.style.cssText = `width: ${clientWidth}px; height: ${clientHeight}px`;
    Object.assign(canvas, { width: clientWidth * devicePixelRatio, height: clientHeight * devicePixelRatio });
    if (!clientWidth) return;
    const pen = canvas.getContext("2d"), style = getComputedStyle(port), ink = style.color;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", imageSmoothingEnabled: false });
    // The visible columns and rows. Where cells are under a pixel, only some are looked at.
    const seen = (scroll, size, room, count) => {
      const step = 2 ** Math.max(0, Math.floor(-Math.log2(size * devicePixelRatio)));
      const first = Math.floor(scroll / size / step) * step;
      const length = Math.ceil((Math.min(count, Math.ceil((scroll + room) / size)) - first) / step);
      return Array.from({ length: Math.max(length, 1) }, (_, n) => first + n * step);
    };
    const xs = seen(scrollLeft, width, clientWidth, this.across), ys = seen(scrollTop, height, clientHeight, this.down);
    const view = { pen, xs, ys, ink, family: style.fontFamily };
    view.left = (x) => margin + x * width - scrollLeft;
    view.top = (y) => AXIS + y * height - scrollTop;
    view.kept = (this.picture.pin && this.pinned(this.picture.pin)) ?? (() => true);
    this.paintAxes(view);
    pen.rect(margin - 1, AXIS - 1, clientWidth, clientHeight);
    pen.clip();
    this.paintColors(view);
    if (Math.min(width, height) >= 4) this.paintCells(view);
    if (this.picture.hover) this.paintLights(view, this.matching(this.picture.hover.sheet, this.picture.hover.cell));
  }

  paintColors({ pen, xs, ys, left, top, kept }) {
    const { colors, fills } = this.grid, image = new ImageData(xs.length, ys.length);
    const channels = colors.map((color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16)));
    let at = 0;
    for (const y of ys) {
      for (const x of xs) {
        const cell = this.cellAt(x, y);
        if (cell >= 0) {
          [image.data[at], image.data[at + 1], image.data[at + 2]] = channels[fills[cell]];
          image.data[at + 3] = kept(cell) ? 255 : 45;
        }
        at += 4;
      }
    }
    const pixels = new OffscreenCanvas(xs.length, ys.length);
    pixels.getContext("2d").putImageData(image, 0, 0);
    const [x, y] = [left(xs[0]), top(ys[0])];
    pen.drawImage(pixels, x, y, left(xs.at(-1) + 1) - x, top(ys.at(-1) + 1) - y);
  }

  /** Borders, which are heavier between outer modes and between regions, and labels. */
  paintCells({ pen, xs, ys, left, top, kept, ink, family }) {
    const { width, height, font } = this, { rows, columns, regions, inks, fills } = this.grid;
    const lines = [new Path2D(), new Path2D(), new Path2D()];
    const line = (weight, x, y, dx, dy) => {
      if (weight || Math.min(width, height) >= 9) lines[Math.min(weight, 2)].rect(x, y, dx, dy);
    };
    for (const y of ys) {
      for (const x of xs) {
        const cell = this.cellAt(x, y);
        if (cell < 0) continue;
        const [row, column] = this.positions(cell), [cellLeft, cellTop] = [left(x), top(y)];
        const weight = (axis, at) => Math.max(axis.weights[at], at && regions[cell] !== regions[cell - axis.step]);
        line(weight(columns, column), cellLeft, cellTop, 0.01, height);
        line(weight(rows, row), cellLeft, cellTop, width, 0.01);
        if (this.padding.has(cell)) {
          lines[0].moveTo(cellLeft, cellTop + height);
          lines[0].lineTo(cellLeft + width, cellTop);
        }
        if (!font) continue;
        const parts = this.label(cell, this.picture.layer).split("\n", this.lines);
        Object.assign(pen, { font: `${font}px ${family}`, globalAlpha: kept(cell) ? 1 : 0.4 });
        pen.fillStyle = kept(cell) ? inks[fills[cell]] : ink;
        parts.forEach((part, n) => {
          const middle = cellTop + height / 2 + (n - (parts.length - 1) / 2) * (font + 1);
          pen.fillText(part, cellLeft + width / 2, middle + 0.5, width - 1);
        });
      }
    }
    lines.forEach((path, weight) => {
      const lineWidth = [0.5, 1.2, 2.2][weight] * (font ? 1 : 0.5);
      Object.assign(pen, { globalAlpha: 1, lineWidth, strokeStyle: weight ? "#1a1a1a" : "#80808088" }).stroke(path);
    });
  }

  /** Outline each rectangle of lit cells. This looks at every cell in sight, however small. */
  paintLights({ pen, xs, ys, left, top }, lit) {
    const isLit = (x, y) => this.cellAt(x, y) >= 0 && lit(this.cellAt(x, y)), latest = new Map(), boxes = [];
    const [right, bottom] = [xs, ys].map((seen) => 2 * seen.at(-1) - (seen.at(-2) ?? seen[0] - 1));
    for (let y = ys[0]; y < bottom; y++) {
      for (let x = xs[0]; x < right; x++) {
        if (!isLit(x, y)) continue;
        const from = x, above = latest.get(from);
        while (x + 1 < right && isLit(x + 1, y)) x++;
        if (above?.to === x && above.last === y - 1) above.last = y;
        else latest.set(from, (boxes[boxes.length] = { from, to: x, first: y, last: y }));
      }
    }
    const path = new Path2D(), [wider, taller] = [this.width, this.height].map((size) => Math.max(3 - size / 2, 0.5));
    for (const { from, to, first, last } of boxes) {
      const [x, y] = [left(from) - wider, top(first) - taller];
      path.rect(x, y, left(to + 1) + wider - x, top(last + 1) + taller - y);
    }
    Object.assign(pen, { globalAlpha: 1, lineWidth: 3.5, strokeStyle: "#fff" }).stroke(path);
    Object.assign(pen, { lineWidth: 2, strokeStyle: LIGHT }).stroke(path);
  }

  /** The labels of rows and columns, skipping by powers of two where they would collide, and the panels' names. */
  paintAxes({ pen, xs, ys, left, top, ink, family }) {
    const { rows, columns, panels } = this.grid, [width, height] = [columns.size + this.gap, rows.size + this.gap];
    const skip = (needed, size) => 2 ** Math.max(0, Math.ceil(Math.log2(needed / size)));
    const every = skip(columns.labels.at(-1).length * CHAR * 10 + 5, this.width), each = skip(12, this.height);
    Object.assign(pen, { font: `10px ${family}`, fillStyle: ink, globalAlpha: 0.7 });
    for (const x of xs) {
      const column = x % width, fits = column + every <= columns.size || !this.gap;
      if (column % every || !fits || left(x + 0.5) < this.margin) continue;
      pen.fillText(columns.labels[column] ?? "", left(x + 0.5), AXIS / 2);
    }
    for (const y of ys.filter((shown) => top(shown + 0.5) >= AXIS && height * this.height >= 12)) {
      const row = (y % height) - this.gap, first = Math.floor(y / height) * this.perRow;
      pen.textAlign = row < 0 ? "left" : "right";
      if (row >= 0 && rows.step && row % each === 0) pen.fillText(rows.labels[row], this.margin - 4, top(y + 0.5));
      for (let n = 0; row < 0 && this.height >= 10 && n < this.perRow; n++) {
        pen.fillText(panels.names[first + n] ?? "", left(n * width), top(y + 0.5), this.width * width - 4);
      }
    }
    Object.assign(pen, { textAlign: "center", globalAlpha: 1 });
  }
}
