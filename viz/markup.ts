/** HTML and SVG as text. Whatever is put into a template is escaped, unless a template made it. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** XML cannot hold most control characters, even escaped. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\t\n\r]|[\p{Cs}\ufffe\uffff]/gu, "\ufffd");

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "string") return printable(content).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  if (typeof content === "number") return String(Math.round(10 * content) / 10);
  return content ? content.map(textOf).join("") : "";
}

export const markup = (parts: TemplateStringsArray, ...contents: Content[]): Markup =>
  new Markup(parts.map((part, i) => part + textOf(contents[i])).join(""));

/** The names whose values are true, as a list of classes. */
export const classes = (base: string, flags: Readonly<Record<string, unknown>>): string =>
  [base, ...Object.keys(flags).filter((name) => flags[name])].join(" ");

/** Text in which code stands in backquotes. */
export const prose = (text: string): Content =>
  text.split("`").map((run, i) => (i % 2 ? markup`<code>${run}</code>` : run));
