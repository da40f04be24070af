/** The frame and the style sheet that the workbench and the reports share. */
import { Markup, markup } from "./markup.js";
import { dark, drawingStyle, light, monospace, type Palette, sansSerif } from "./theme.js";

const variables = (palette: Palette, scheme: string): string =>
  `color-scheme:${scheme};${Object.entries(palette)
    .map(([name, colour]) => `--${name}:${colour}`)
    .join(";")}`;

const byVariable = Object.fromEntries(Object.keys(light).map((name) => [name, `var(--${name})`])) as Palette;

const style = `
:root{${variables(light, "light")}}
@media (prefers-color-scheme:dark){:root:not([data-theme=light]){${variables(dark, "dark")}}}
:root[data-theme=dark]{${variables(dark, "dark")}}
${drawingStyle(byVariable)}
*{box-sizing:border-box}
[hidden]{display:none!important}
body{margin:0 auto;padding:16px 24px 40px;max-width:1560px;background:var(--paper);color:var(--ink);font:14px/1.45 ${sansSerif}}
h1{margin:0;font-size:20px;overflow-wrap:anywhere}
h2{margin:0 0 8px;font-size:12px;letter-spacing:.06em;text-transform:uppercase;color:var(--muted)}
p{margin:0}
a{color:var(--accent)}
code,pre,textarea,.code{font-family:${monospace};font-size:12.5px}
header{display:flex;flex-wrap:wrap;gap:4px 12px;align-items:center;margin-bottom:12px}
section{min-width:0;padding:12px 14px;border:1px solid var(--line);border-radius:10px}
.stack{display:grid;gap:12px;align-content:start;min-width:0}
.quiet{color:var(--muted)}
.badge{padding:2px 12px;border-radius:99px;font-weight:700;background:var(--accentWash);color:var(--accent)}
.badge.bad{background:var(--badWash);color:var(--bad)}
.badge.good{background:var(--goodWash);color:var(--good)}
button,select,input{font:inherit;color:inherit;background:var(--panel);border:1px solid var(--line);border-radius:6px;padding:4px 10px}
table{width:100%;border-collapse:collapse}
th{text-align:left;font-size:12px;color:var(--muted)}
td,th{padding:4px 8px;border-bottom:1px solid var(--line)}
td.code{overflow-wrap:anywhere}
p+table{margin-top:8px}
#explanation{display:grid;gap:3px;border-left:5px solid var(--accent);background:var(--panel);font-size:15px;overflow-wrap:anywhere}
#explanation.bad{border-left-color:var(--bad)}
#explanation h2{margin:0;font-size:13px;text-transform:none;letter-spacing:0}
#explanation h2 code{color:var(--ink)}
#explanation code{font-size:13px;font-weight:700}
#explanation .quiet{font-size:13px}
#blame{color:var(--bad)}
.still svg{max-width:100%;height:auto}
.picture{overflow:auto}
@media (max-width:600px){body{padding:8px}}
`;

/** The policy lets nothing be fetched, so a page works offline and a program's text can reach no server. */
export const htmlDocument = (title: string, body: Markup): string =>
  markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; worker-src blob:; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>${title} &middot; Fenceline</title>
<style>${new Markup(style)}</style>
</head>
<body>
${body}
</body>
</html>
`.text;
