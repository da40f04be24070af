/** The workbench fills a laptop's window. On a phone the verdict, the picture, the steps and their lines come first. */
import { monospace } from "../theme.js";

export const pageStyle = `
body{max-width:none;padding:0}
button{cursor:pointer}
button:hover{border-color:var(--accent)}
button[aria-disabled=true]{opacity:.45;cursor:default}
button[aria-selected=true],button[aria-pressed=true],#check{background:var(--accent);border-color:var(--accent);color:var(--paper)}
select{max-width:150px}

#gallery{max-width:1100px;margin:0 auto;padding:24px 16px}
#gallery h2{margin-top:24px}
#gallery ul{display:grid;grid-template-columns:repeat(auto-fill,minmax(280px,1fr));gap:10px;margin:0;padding:0;list-style:none}
#gallery a{display:grid;gap:4px;align-content:start;height:100%;padding:12px 14px;border:1px solid var(--line);border-radius:10px;text-decoration:none}
#gallery a:hover{border-color:var(--accent);background:var(--panel)}
#gallery span{color:var(--ink)}

#bench{display:grid;gap:8px 10px;height:100dvh;min-height:560px;padding:10px 14px;
  grid-template:"head head head" auto "notes notes notes" auto "why why why" auto "picture code side" minmax(0,1fr)/minmax(0,5fr) minmax(0,4fr) minmax(240px,2.4fr)}
#bench section{padding:8px 10px}
#top{display:contents}
header{grid-area:head;margin:0}
#theme{order:2;margin-left:auto}
#notes{grid-area:notes;margin:-4px 0}
#notes p:not(:empty){margin:4px 0;padding:4px 10px;border-radius:6px;background:var(--warmWash);overflow-wrap:anywhere}
.badge.stale,#edited{background:var(--warmWash);color:var(--warm)}
.badge.busy::before{content:"";display:inline-block;width:.8em;height:.8em;margin-right:.5em;border:2px solid;border-right-color:transparent;border-radius:50%;animation:turn 1s linear infinite}
@keyframes turn{to{transform:rotate(1turn)}}
@media (prefers-reduced-motion){.badge.busy::before{animation:none}}
.stale :is(#explanation,#picture,#side,#listings){filter:grayscale(1)}
.stale :is(#explanation,#picture,#side section){border-style:dashed}

#explanation{grid-area:why;max-height:24dvh;overflow:auto}

.bar,[role=tablist],#zoom{display:flex;flex-wrap:wrap;gap:5px;align-items:center}
#zoom{margin-left:auto}
#picture,#code{display:flex;flex-direction:column;gap:6px;min-height:0}
#picture{grid-area:picture}
#figure{--zoom:1;flex:1;min-height:0;overflow:auto;container-type:size}
#figure svg{display:block;margin:0 auto;height:auto;width:calc(var(--zoom)*var(--fitted))}
#figure .later{opacity:.4}
#figure .event.current .box,#figure .current>.row,#figure .state.current{stroke:var(--accent);stroke-width:3}
#figure .state.current{stroke-width:9}
#figure .event.lit .box{fill:var(--warmWash)}
#figure .step,#figure .ending{cursor:pointer}
#controls button{flex:auto;padding:4px 6px}
#current{height:3em;overflow:hidden;padding-left:8px;border-left:4px solid var(--accent)}
#current.blame{border-left-color:var(--bad)}
#current:empty{border-left-color:transparent}
#current code{display:block;overflow:hidden;white-space:nowrap;text-overflow:ellipsis;font-size:12px;line-height:21px}

#side{grid-area:side;display:grid;gap:8px;align-content:start;grid-auto-rows:max-content;min-height:0;overflow:auto}
#stores{display:grid;grid-template-columns:fit-content(50%) 1fr;gap:2px 10px;overflow-wrap:anywhere}
#stores code{display:block}
#choices{display:grid;gap:5px;margin-bottom:10px}
#choices button{text-align:left;display:grid;grid-template-columns:auto 1fr;gap:0 8px;overflow-wrap:anywhere}
#choices button code{grid-column:2;color:var(--muted);font-size:11.5px}
#choices .next{border-color:var(--accent);background:var(--accentWash)}
#choices .dead{border-style:dashed;color:var(--muted)}
kbd{font:inherit;color:var(--muted)}
#outcomes tr[data-row]{cursor:pointer}
#outcomes tr[data-row]:hover,#outcomes tr.selected{background:var(--accentWash)}
#outcomes tr.marked{color:var(--bad);font-weight:700}
#outcomes td,#outcomes th{padding:3px 4px;font-size:12px}
#outcomes p{margin-top:8px}
#outcomes button{padding:2px 6px;font-size:12px;white-space:nowrap}

#code{grid-area:code}
#hint{font-size:12px}
.pair{flex:1;display:flex;flex-direction:column;gap:6px;min-height:0}
.pair>*{flex:1;display:flex;flex-direction:column;min-height:0}
.listing{flex:1;min-height:0;margin:2px 0 0;padding:6px 0;overflow:auto;background:var(--panel);border-radius:6px;tab-size:4}
.listing div{padding:0 8px 0 10ch;text-indent:-10ch;white-space:pre-wrap;overflow-wrap:anywhere;border-left:4px solid transparent}
.listing div::before{content:attr(data-line);display:inline-block;text-indent:0;width:4ch;margin-right:1.5ch;text-align:right;color:var(--muted)}
.listing [data-file$=".litmus"]{white-space:pre}
.listing .blamed{background:var(--badWash);color:var(--bad);font-weight:700}
.listing .current{border-left-color:var(--accent)}
.listing .lit{background:var(--warmWash)}
#error{margin:0;padding:8px;max-height:30%;flex:none;overflow:auto;border-radius:6px;color:var(--bad);background:var(--badWash)}
#editors .cm-editor{flex:1;min-height:0;background:var(--panel);border:1px solid var(--line);border-radius:6px;font-size:12.5px}
#editors .cm-focused{outline:2px solid var(--accent)}
#editors .cm-scroller{font-family:${monospace}}
#editors .cm-content{caret-color:var(--ink)}
#editors .cm-gutters{background:var(--panel);color:var(--muted);border-color:var(--line)}
#editors .cm-activeLine{background:var(--accentWash)}
#editors .cm-tooltip{background:var(--paper);border-color:var(--line)}

@media (max-width:1000px){
  #bench{display:flex;flex-direction:column;height:auto;padding:8px}
  #top{display:flex;flex-direction:column;gap:8px;height:calc(100svh - 16px);min-height:480px}
  header{gap:2px 8px;padding-right:40px}
  h1{font-size:15px}
  #theme{position:absolute;top:8px;right:8px}
  #summary{font-size:12px}
  #explanation{flex:none;max-height:20svh;font-size:13px}
  #picture{flex:1}
  #picture button{padding:4px 6px;font-size:12px}
  #progress{font-size:12px}
  .pair{flex:none}
  .pair>*{flex:none;height:45dvh}
}
`;
