/** The page's empty panels, and their style. */
import { graphViews, viewTitles } from "../formats.js";
import { type Markup, markup } from "../markup.js";

const buttons = [
  ["first", "|◀", "First step (Home)"],
  ["back", "◀ Back", "Back (left arrow)"],
  ["play", "Play", "Play or pause (space)"],
  ["forward", "Forward ▶", "Forward (right arrow)"],
  ["last", "▶|", "Last step (End)"],
];

export const layout = (): Markup => markup`
<header><h1 id="title"></h1><span id="verdict" class="badge"></span><span id="summary" class="quiet"></span>
<button id="theme" type="button">Light or dark</button></header>
<main class="stack">
<section id="explanation" aria-live="polite"></section>
<div id="middle">
  <div class="stack">
    <section>
      <nav role="tablist">${graphViews.map(
        (view) => markup`<button type="button" role="tab" data-view="${view}">${viewTitles[view]}</button>`,
      )}</nav>
      <div id="figure" role="tabpanel"></div>
    </section>
    <section>
      <form id="settings">
        <h2>Code</h2>
        <label>Target <select id="target"></select></label>
        <label>Lowering <select id="lowering"></select></label>
        <label>Model <select id="model"></select></label>
        <button id="edit" type="button" aria-pressed="false">Edit</button>
        <button id="check" type="submit">Check again</button>
      </form>
      <pre id="error" role="alert" hidden></pre>
      <p id="hint" class="quiet"></p>
      <div id="listings" class="pair"></div>
      <div id="editors" class="pair" hidden>
        <textarea id="program" aria-label="Program" spellcheck="false" wrap="off"></textarea>
        <textarea id="lowered" aria-label="Lowered program" spellcheck="false" wrap="off"></textarea>
      </div>
    </section>
  </div>
  <div class="stack">
    <section id="stepper">
      <h2 id="progress"></h2>
      <div id="controls">${buttons.map(
        ([id, text, title]) =>
          markup`<button id="${id}" type="button" title="${title}" aria-label="${title}">${text}</button>`,
      )}</div>
      <div id="stores"></div>
      <div id="choices"></div>
    </section>
    <section><h2>Outcomes</h2><div id="outcomes"></div></section>
  </div>
</div>
</main>`;

export const pageStyle = `
button,select{font:inherit;color:inherit;background:var(--panel);border:1px solid var(--line);border-radius:6px;padding:4px 10px}
button{cursor:pointer}
button:hover{border-color:var(--accent)}
button[aria-disabled=true]{opacity:.45;cursor:default}
button[aria-selected=true],button[aria-pressed=true],#check{background:var(--accent);border-color:var(--accent);color:var(--paper)}
#theme{margin-left:auto}
#explanation{display:grid;gap:6px;border-left:5px solid var(--accent);background:var(--panel);font-size:16px;overflow-wrap:anywhere}
#explanation.bad{border-left-color:var(--bad)}
#explanation h2{margin:0;font-size:14px;text-transform:none;letter-spacing:0}
#explanation h2 code{color:var(--ink)}
#explanation code{font-size:14px;font-weight:700}
#explanation .quiet{font-size:13px}
#blame{color:var(--bad)}
#middle{display:grid;grid-template-columns:minmax(0,1fr) 370px;gap:12px}
@media (max-width:1000px){#middle{grid-template-columns:minmax(0,1fr)}}
nav,#controls,#settings{display:flex;flex-wrap:wrap;gap:6px;align-items:center;margin-bottom:10px}
#controls button{flex:auto;padding:4px 6px}
#settings{column-gap:12px}
#settings h2{margin:0 auto 0 0}
select{max-width:220px}
#figure{overflow:auto;max-height:78vh}
#figure svg{display:block;margin:0 auto;height:auto}
#figure .later{opacity:.4}
#figure .event.current .box,#figure .current>.row,#figure .state.current{stroke:var(--accent);stroke-width:3}
#figure .state.current{stroke-width:9}
#figure .event.lit .box{fill:var(--warmWash)}
#figure .step,#figure .ending{cursor:pointer}
#stores{display:grid;grid-template-columns:fit-content(50%) 1fr;gap:2px 10px;margin-bottom:10px;max-height:220px;overflow:auto;overflow-wrap:anywhere}
#stores code{display:block}
#choices{display:grid;gap:5px;max-height:330px;overflow:auto}
#choices button{text-align:left;display:grid;grid-template-columns:auto 1fr;gap:0 8px;overflow-wrap:anywhere}
#choices button code{grid-column:2;color:var(--muted);font-size:11.5px}
#choices .next{border-color:var(--accent);background:var(--accentWash)}
#choices .dead{border-style:dashed;color:var(--muted)}
kbd{font:inherit;color:var(--muted)}
#outcomes{max-height:460px;overflow:auto}
#outcomes tr[data-row]{cursor:pointer}
#outcomes tr[data-row]:hover,#outcomes tr.selected{background:var(--accentWash)}
#outcomes tr.marked{color:var(--bad);font-weight:700}
#outcomes td{white-space:nowrap;padding:3px 6px}
#outcomes td.code{white-space:normal;font-size:12px}
#outcomes p{margin-top:8px}
#outcomes button{padding:0 7px;font-size:12px}
.pair{display:flex;gap:12px;margin-top:8px}
.pair>*{flex:1;min-width:0}
.listing{position:relative;margin:4px 0 0;padding:6px 0;max-height:480px;overflow:auto;background:var(--panel);border-radius:6px;tab-size:4}
.listing div{padding:0 8px 0 10ch;text-indent:-10ch;white-space:pre-wrap;overflow-wrap:anywhere;border-left:4px solid transparent}
.listing div::before{content:attr(data-line);display:inline-block;text-indent:0;width:4ch;margin-right:1.5ch;text-align:right;color:var(--muted)}
.listing .blamed{background:var(--badWash);color:var(--bad);font-weight:700}
.listing .current{border-left-color:var(--accent)}
.listing .lit{background:var(--warmWash)}
textarea{height:420px;padding:8px;color:inherit;background:var(--panel);border:1px solid var(--line);border-radius:6px;tab-size:4;resize:vertical}
#error{margin:0 0 8px;padding:8px;overflow:auto;border-radius:6px;color:var(--bad);background:var(--badWash)}
`;
