// <shapestride-picture>: paints the grids that interactive.py describes. It knows nothing about layouts.
// The data comes in the attribute `data-picture`, or through `show`.

import { Board, sum } from "./board.js";
import { STYLE, element } from "./common.js";

const HELP = "Hover to follow an element, and click to pin it. Ctrl + wheel zooms. Keys: arrows, Enter, Esc, + - 0.";
const NARROWEST = 260, BETWEEN = 25;

class Picture extends HTMLElement {
  boards = [];
  sheets = [];
  layer = "";

  connectedCallback() {
    if (this.shadowRoot) return;
    const root = this.attachShadow({ mode: "open" }), style = new CSSStyleSheet();
    style.replaceSync(STYLE);
    root.adoptedStyleSheets = [style];
    this.heading = element("div", "title", root);
    const tools = element("div", "tools", root);
    for (const [sign, name, factor] of [["−", "Zoom out", 1 / 1.6], ["+", "Zoom in", 1.6], ["Fit", "Fit", 0]]) {
      Object.assign(element("button", "", tools, sign), { ariaLabel: name, onclick: () => this.zoomBy(factor) });
    }
    this.layers = element("select", "", element("label", "", tools, "Labels "));
    this.layers.onchange = () => this.arrange((this.layer = this.layers.value));
    element("slot", "", tools).name = "tools";
    this.status = Object.assign(element("div", "status", root), { role: "status" });
    this.body = element("div", "boards", root);
    new ResizeObserver(() => this.clientWidth !== this.arrangedAt && this.arrange()).observe(this);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.paint());
    if (this.dataset.picture) this.show(JSON.parse(this.dataset.picture));
  }

  show({ title, boards }) {
    this.heading.textContent = title;
    this.body.replaceChildren();
    this.hover = this.pin = null;
    const legends = boards.map(({ legend }) => String(legend));
    const once = boards.map((board, n) => (legends.indexOf(legends[n]) < n ? { ...board, legend: [] } : board));
    this.boards = once.map((board) => new Board(board, this, this.body));
    this.sheets = this.boards.flatMap((board) => board.sheets);
    const has = (name) => this.sheets.some(({ grid }) => grid.layers[name]);
    const names = ["offset", "index", "coordinate", "owner", "value", "tile", "bank"];
    const offered = names.filter((name) => ["index", "coordinate"].includes(name) || has(name));
    this.layers.replaceChildren(new Option("default", ""), ...offered.map((name) => new Option(name)));
    this.layers.value = this.layer = offered.includes(this.layer) ? this.layer : "";
    this.sheets.forEach((sheet) => this.listen(sheet));
    this.arrange();
  }

  listen(sheet) {
    const { port, canvas } = sheet, cellOf = (event) => sheet.cellAt(...sheet.pointed(event).map(Math.floor));
    canvas.onpointermove = (event) => this.point(sheet, cellOf(event));
    canvas.onpointerleave = (event) => event.pointerType === "touch" || this.point(sheet, -1);
    canvas.onclick = (event) => this.togglePin(sheet, cellOf(event));
    port.onpointerenter = port.onfocus = () => (this.leader = sheet);
    port.onscroll = () => {
      if (this.leader === sheet) sheet.board.follow(sheet);
      sheet.paint();
    };
    port.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 150), sheet, event);
    }, { passive: false });
    port.onkeydown = (event) => {
      const cell = this.hover?.sheet === sheet ? this.hover.cell : -1;
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6, 0: 0 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (step) this.move(sheet, cell, step);
      else if (factor !== undefined) this.zoomBy(factor);
      else if (["Enter", " ", "Escape"].includes(event.key)) this.togglePin(sheet, event.key === "Escape" ? -1 : cell);
      else return;
      if (this.hover?.sheet === sheet) sheet.reveal(this.hover.cell);
      event.preventDefault();
      event.stopPropagation();
    };
  }

  move(sheet, cell, [dx, dy]) {
    const [x, y] = sheet.placeOf(Math.max(cell, 0));
    const next = [1, 2].map((n) => sheet.cellAt(x + n * dx, y + n * dy)).find((each) => each >= 0);
    this.point(sheet, cell < 0 ? 0 : (next ?? cell));
  }

  point(sheet, cell) {
    if (this.hover?.sheet === sheet && this.hover.cell === cell) return;
    this.hover = cell < 0 ? null : { sheet, cell };
    this.paint();
  }

  /** Pin the cell's thread, tile or output, or else its element. Further clicks go through its threads, then unpin. */
  togglePin(sheet, cell) {
    const { pins } = sheet.grid, members = pins?.sets[pins.members[cell]] ?? [], { pin } = this;
    if (members.length) {
      const at = pin?.kind === pins.kind ? members.indexOf(pin.number) + 1 : 0;
      this.pin = at < Math.min(members.length, 8) ? { kind: pins.kind, number: members[at] } : null;
    } else {
      this.pin = cell < 0 || (pin?.sheet === sheet && pin.cell === cell) ? null : { sheet, cell };
    }
    this.hover = cell < 0 ? this.hover : { sheet, cell };
    this.paint();
  }

  /** Zoom, keeping in place what is under the pointer, or else each sheet's first visible cell. */
  zoomBy(factor, pointed, event) {
    const anchors = this.sheets.map((sheet) => {
      const { scrollLeft, scrollTop } = sheet.port, corner = [scrollLeft / sheet.width, scrollTop / sheet.height];
      const [x, y] = sheet === pointed ? sheet.pointed(event) : corner;
      return [x, y, x * sheet.width - scrollLeft, y * sheet.height - scrollTop];
    });
    this.boards.forEach((board) => (board.zoom *= factor));
    this.arrange();
    this.sheets.forEach((sheet, n) => {
      const [x, y, left, top] = anchors[n];
      sheet.port.scrollTo(x * sheet.width - left, y * sheet.height - top);
    });
  }

  arrange() {
    const width = (this.arrangedAt = this.clientWidth), height = Math.max(innerHeight - 230, 380);
    // A few boards share the width by their columns. Flat ones, or those in a narrow window, go one below another.
    const extents = this.boards.map((board) => board.extents), columns = sum(extents.map(([across]) => across));
    const spare = width + BETWEEN - extents.length * (NARROWEST + BETWEEN);
    const isAbreast = spare >= 0 && extents.some(([across, down]) => across < 4 * down);
    this.boards.forEach((board, n) => {
      if (width) board.arrange(isAbreast ? NARROWEST + (spare * extents[n][0]) / columns : width, height);
    });
    this.paint();
  }

  paint() {
    const { hover, pin } = this, lines = [];
    if (pin) lines.push(`Pinned: ${pin.kind ? `${pin.kind} ${pin.number}` : pin.sheet.label(pin.cell, "coordinate")}.`);
    if (hover) lines.push(`${this.nameOf(hover.sheet)}${hover.sheet.describe(hover.cell)}`);
    for (const sheet of hover ? this.sheets.filter((each) => each !== hover.sheet) : []) {
      const lit = sheet.matching(hover.sheet, hover.cell), cells = [];
      for (let cell = 0; cell < sheet.grid.size; cell++) if (lit(cell)) cells.push(cell);
      if (!cells.length) continue;
      const more = cells.length > 1 ? ` and ${cells.length - 1} more` : sheet.owner(cells[0]);
      lines.push(`→ ${this.nameOf(sheet)}${sheet.label(cells[0], "coordinate")}${more}`);
      if (cells.length === 1) sheet.reveal(cells[0]);
    }
    const hidden = this.sheets.some((sheet) => !sheet.font);
    this.status.textContent = lines.join(" ") || `${hidden ? "Zoom in for labels. " : ""}${HELP}`;
    this.sheets.forEach((sheet) => sheet.width && sheet.paint());
  }

  nameOf(sheet) {
    const own = sheet.board.sheets.length > 1 ? sheet.grid.caption.match(/^(the )?\S+/)[0] : "";
    return [sheet.name, own].filter(Boolean).map((each) => `${each} `).join("");
  }
}

if (!customElements.get("shapestride-picture")) customElements.define("shapestride-picture", Picture);
