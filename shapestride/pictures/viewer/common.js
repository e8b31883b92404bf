// What the parts of the viewer share. Sizes are in CSS pixels.

export const STYLE = `
:host { display: block; font: 13px/1.35 ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
.tools { display: flex; flex-wrap: wrap; align-items: center; gap: 6px; }
button, select { font: inherit; min-width: 30px; min-height: 28px; }
.status { height: 2.7em; margin: 6px 0; overflow: auto; overflow-wrap: anywhere; }
.boards { display: flex; flex-wrap: wrap; align-items: start; gap: 16px 24px; }
.board { max-width: 100%; }
.slots { display: grid; gap: 2px 12px; }
.caption, .name, .title { white-space: pre-wrap; overflow-wrap: anywhere; }
.name, .title { font-weight: bold; }
.caption { align-self: end; font-size: 12px; opacity: 0.85; }
.note { contain: inline-size; margin-top: 2px; }
.port { overflow: auto; scrollbar-width: thin; justify-self: start; }
canvas { position: sticky; left: 0; top: 0; display: block; cursor: crosshair; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 12px; margin-top: 4px; font-size: 12px; contain: inline-size; }
.legend i { display: inline-block; width: 12px; height: 12px; margin-right: 4px; vertical-align: -1px; }
.legend.graded { gap: 0; } .legend.graded i { width: 6px; margin: 0; } .legend.graded b { margin: 0 5px; }
b { font-weight: normal; }`;

export const FONT = 12, CHAR = 0.61, AXIS = 16, BAR = 12;

export function element(tag, className, parent, text = "") {
  const made = Object.assign(document.createElement(tag), { className, textContent: text });
  parent?.append(made);
  return made;
}
